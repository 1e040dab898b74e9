#include "serve/greeting.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "admin/client.h"
#include "base/text.h"
#include "system/json.h"

/* A listener on every address is shown as the loopback one, which a browser can open. */
static const char *site_url(reeve_pool *pool, const reeve_config *config, reeve_endpoint endpoint)
{
    if (reeve_endpoint_is_wildcard(&endpoint)) {
        endpoint.address.bytes[12] = reeve_address_is_ipv4(&endpoint.address) ? 127 : 0;
        endpoint.address.bytes[15] = 1;
    }
    char text[REEVE_ENDPOINT_TEXT_SIZE];
    reeve_endpoint_format(&endpoint, text);
    return reeve_pool_format(pool, "%s://%s/",
                             config->default_site.tls_certificate ? "https" : "http", text);
}

static const char *subject(reeve_pool *pool, const reeve_config *config)
{
    const reeve_config_site *site = &config->default_site;
    if (reeve_config_serves_demo(config)) {
        return "its demo site";
    }
    if (config->forward_auth) {
        return "the sites whose front end asks it";
    }
    if (config->sites.count > 1 || (!site->upstream.url && !site->root)) {
        return reeve_pool_format(pool, "%zu site%s", config->sites.count,
                                 config->sites.count == 1 ? "" : "s");
    }
    return site->root ? site->root : site->upstream.url;
}

static const char *printable(reeve_pool *pool, const char *text)
{
    size_t size = REEVE_PRINTABLE_SIZE(strlen(text));
    return reeve_text_printable(reeve_span_of(text), reeve_pool_allocate(pool, size), size);
}

static const char *for_shell(reeve_pool *pool, const char *text)
{
    reeve_span rest = reeve_span_of(printable(pool, text));
    if (!strpbrk(rest.data, " !\"#$&'()*;<>?[\\]^`{|}~")) {
        return rest.data;
    }
    const char *quoted = "";
    for (const char *joint = ""; rest.length > 0; joint = "'\\''") {
        reeve_span part = reeve_span_cut(&rest, '\'');
        quoted = reeve_pool_format(pool, "%s%s%.*s", quoted, joint, (int)part.length, part.data);
    }
    return reeve_pool_format(pool, "'%s'%s", quoted, text[strlen(text) - 1] == '\'' ? "\\'" : "");
}

/* The daemon knows, since `portreeve mode` outlasts a restart. */
static bool only_observes(const reeve_config *config)
{
    reeve_error ignored;
    json_t *status = reeve_client_status(config->state, &ignored);
    bool observes =
        status ? strcmp(reeve_json_get_text(status, "mode"), "observe") == 0 : config->observe;
    json_decref(status);
    return observes;
}

/* As systemd.exec(5) says: the variable is inherited, also where the output goes elsewhere. */
static bool prints_to_journal(void)
{
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat output;
    if (!journal || fstat(STDOUT_FILENO, &output) != 0) {
        return false;
    }
    char identity[48];
    snprintf(identity, sizeof identity, "%ju:%ju", (uintmax_t)output.st_dev,
             (uintmax_t)output.st_ino);
    return strcmp(identity, journal) == 0;
}

void reeve_greeting_print(const reeve_config *config, const reeve_workspace *workspace,
                          const reeve_claim *claim)
{
    reeve_pool pool = {0};
    const char *url = site_url(&pool, config, workspace->listeners.items[0].endpoint);
    bool observes = only_observes(config);
    printf("Portreeve is %s %s.\n\n", observes ? "only observing" : "protecting",
           printable(&pool, subject(&pool, config)));
    printf("  %-10s %s\n", config->forward_auth ? "Ask at" : "Open", url);
    /* More people can read the journal than the store. */
    if (prints_to_journal()) {
        printf("  Dashboard  %s/ (`portreeve dashboard` prints the token)\n", claim->admin_url);
    } else {
        printf("  Dashboard  %s/?token=%s\n", claim->admin_url, claim->admin_token);
    }
    printf("  State      %s\n\n", printable(&pool, config->state));
    if (observes != config->observe) {
        puts("That mode was set by `portreeve mode` or in the dashboard; `mode default` undoes "
             "it.\n");
    }
    if (observes || !reeve_config_serves_demo(config)) {
        printf("Open a few pages, then ask what it made of them:\n\n  %s status --state %s\n\n",
               for_shell(&pool, program_invocation_name), for_shell(&pool, config->state));
    } else {
        printf("Try it: in the dashboard, press \"Send a swarm\" and watch it being learnt.\n"
               "Or hunt for pages as a scanner does, and watch 404 turn into 429.\n\n"
               "  curl -sk -o /dev/null -w '%%{http_code} ' '%ssecret-[1-40]'\n\n"
               "Your browser shares that address, and still gets in after a short check.\n",
               url);
    }
    puts("Ctrl-C stops Portreeve; what it has learnt is kept.");
    fflush(stdout);
    reeve_pool_free(&pool);
}
