/* The directives that serve a folder of static files, or the demo site. */
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>

#include "daemon/decision_log.h"
#include "serve/directives.h"

/* nginx's own list lives in a different place on every system. */
static const char media_types[] =
    "text/html html htm; text/css css; text/javascript js mjs; text/plain txt asc;\n"
    "text/markdown md; text/csv csv; text/calendar ics; text/vtt vtt; text/xml xml xsl;\n"
    "application/json json map; application/manifest+json webmanifest; application/wasm wasm;\n"
    "application/xhtml+xml xhtml; application/atom+xml atom; application/rss+xml rss;\n"
    "application/pdf pdf; application/epub+zip epub; application/zip zip; application/gzip gz;\n"
    "image/png png; image/jpeg jpg jpeg; image/gif gif; image/webp webp; image/avif avif;\n"
    "image/svg+xml svg; image/x-icon ico; image/bmp bmp; image/jxl jxl;\n"
    "font/woff woff; font/woff2 woff2; font/ttf ttf; font/otf otf;\n"
    "audio/mpeg mp3; audio/ogg ogg opus; audio/mp4 m4a; audio/flac flac; audio/wav wav;\n"
    "video/mp4 mp4; video/webm webm; video/ogg ogv; application/vnd.apple.mpegurl m3u8;";

void reeve_directives_files_http(const reeve_directives *to)
{
    PUT("types {\n%s\n}", media_types);
    PUT("default_type application/octet-stream;\nsendfile on;\ntcp_nopush on;");
}

/* With links resolved; the file itself need not exist yet. NULL if its folder does not. */
static const char *resolve(reeve_pool *pool, const char *path)
{
    char real[PATH_MAX];
    if (realpath(path, real)) {
        return reeve_pool_format(pool, "%s", real);
    }
    return realpath(dirname(reeve_pool_format(pool, "%s", path)), real)
               ? reeve_pool_format(pool, "%s%s", real, strrchr(path, '/'))
               : NULL;
}

/* `hidden` holds the URLs hidden so far, since nginx refuses a location that is given twice. */
static void hide(const reeve_directives *to, const char *real_root, const char *path,
                 reeve_texts *hidden)
{
    const char *real = path ? resolve(to->pool, path) : NULL;
    size_t length = strcmp(real_root, "/") == 0 ? 0 : strlen(real_root);
    if (!real || strncmp(real, real_root, length) != 0 || real[length] != '/') {
        return;
    }
    const char *url = real + length;
    for (size_t i = 0; i < hidden->count; i++) {
        if (strcmp(hidden->items[i], url) == 0) {
            return;
        }
    }
    *REEVE_LIST_ADD(to->pool, hidden) = url;
    PUT("location = %s { return 404; }", reeve_directives_quote(to, url));
    PUT("location ^~ %s { return 404; }",
        reeve_directives_quote(to, reeve_pool_format(to->pool, "%s/", url)));
}

static void hide_secrets(const reeve_directives *to, const char *root)
{
    const reeve_config *config = to->config;
    const char *log = config->decision_log;
    const char *secrets[] = {config->state, config->file, log,
                             log ? reeve_pool_format(to->pool, "%s" REEVE_DECISION_LOG_OLD, log)
                                 : NULL,
                             config->default_site.tls_key};
    const char *real_root = resolve(to->pool, root);
    reeve_texts hidden = {0};
    for (size_t i = 0; real_root && i < REEVE_COUNT(secrets) + config->sites.count; i++) {
        hide(to, real_root,
             i < REEVE_COUNT(secrets) ? secrets[i]
                                      : config->sites.items[i - REEVE_COUNT(secrets)].tls_key,
             &hidden);
    }
}

void reeve_directives_files_server(const reeve_directives *to, const char *root)
{
    int folder = root ? reeve_workspace_pinned_root(to->workspace, root) : to->workspace->demo;
    if (folder >= 0) {
        PUT("root /proc/self/fd/%d;", folder);
    } else {
        PUT("root %s;", reeve_directives_quote_literal(to, root));
    }
    PUT("location ~ \"/\\.(?!well-known(/|$))\" { return 404; }");
    if (root) {
        hide_secrets(to, root);
    } else {
        PUT("location = /sign { return 303 /thanks.html; }\nerror_page 404 /missing.html;");
    }
    reeve_directives_include(to, &to->config->include_server);
    PUT("location / {");
    reeve_directives_include(to, &to->config->include_location);
    PUT("}");
}
