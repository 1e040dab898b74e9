#include "patrol/likeness.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/hash.h"
#include "patrol/digest.h"

static bool is_network_file_system(reeve_span type)
{
    static const char *const types[] = {"nfs",    "nfs4", "cifs",  "smb3",          "ceph",
                                        "lustre", "gfs2", "ocfs2", "fuse.glusterfs"};
    bool is_listed = false;
    for (size_t i = 0; i < REEVE_COUNT(types); i++) {
        is_listed |= reeve_span_equals(type, reeve_span_of(types[i]));
    }
    return is_listed;
}

/* A line is "ID PARENT MAJOR:MINOR ... - TYPE SOURCE OPTIONS", with a field's spaces escaped. */
json_t *reeve_shares_read(FILE *mounts)
{
    json_t *shares = json_object();
    char *line = NULL;
    size_t capacity = 0;
    while (mounts && getline(&line, &capacity, mounts) > 0) {
        const char *dash = strstr(line, " - ");
        reeve_span rest = reeve_span_of(dash ? dash + strlen(" - ") : "");
        if (is_network_file_system(reeve_span_cut(&rest, ' '))) {
            reeve_span source = reeve_span_cut(&rest, ' ');
            rest = reeve_span_of(line);
            reeve_span_cut(&rest, ' ');
            reeve_span_cut(&rest, ' ');
            reeve_span device = reeve_span_cut(&rest, ' ');
            json_object_setn_new(shares, device.data, device.length,
                                 json_stringn_nocheck(source.data, source.length));
        }
    }
    free(line);
    return shares;
}

static const char *name_namespace(const char *machine, const char *path, reeve_pool *pool)
{
    struct stat status;
    return machine && stat(path, &status) == 0
               ? reeve_pool_format(pool, "%s %ju", machine, (uintmax_t)status.st_ino)
               : NULL;
}

reeve_vantage reeve_vantage_find(reeve_pool *pool)
{
    char boot[64];
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    const char *machine =
        file && fgets(boot, sizeof boot, file) ? reeve_pool_copy(pool, reeve_span_of(boot)) : NULL;
    if (file) {
        fclose(file);
    }
    FILE *mounts = fopen("/proc/self/mountinfo", "re");
    json_t *shares = reeve_shares_read(mounts);
    if (mounts) {
        fclose(mounts);
    }
    return (reeve_vantage){machine, name_namespace(machine, "/proc/self/ns/net", pool),
                           name_namespace(machine, "/proc/self/ns/mnt", pool), shares};
}

/* These give NULL where they cannot tell, and the component then stays this node's. */
static const char *place_folder(const char *path, const reeve_vantage *vantage, reeve_pool *pool)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        return NULL;
    }
    const char *device =
        reeve_pool_format(pool, "%u:%u", major(status.st_dev), minor(status.st_dev));
    const char *source = json_string_value(json_object_get(vantage->shares, device));
    if (source) {
        return reeve_pool_format(pool, "%s %ju", source, (uintmax_t)status.st_ino);
    }
    return vantage->machine ? reeve_pool_format(pool, "%s %s %ju", vantage->machine, device,
                                                (uintmax_t)status.st_ino)
                            : NULL;
}

static bool leads_to_loopback(const char *url)
{
    CURLU *parts = curl_url();
    char *host = NULL;
    bool is_loopback = curl_url_set(parts, CURLUPART_URL, url, 0) != CURLUE_OK ||
                       curl_url_get(parts, CURLUPART_HOST, &host, 0) != CURLUE_OK ||
                       strcasestr(host, "localhost") || strncmp(host, "127.", 4) == 0 ||
                       strcmp(host, "0.0.0.0") == 0 || strcmp(host, "[::1]") == 0;
    curl_free(host);
    curl_url_cleanup(parts);
    return is_loopback;
}

static const char *place_page(const reeve_component *component, const char *page,
                              const reeve_vantage *vantage, reeve_pool *pool)
{
    const char *origin = reeve_template_fill(page, component->name, NULL, pool);
    if (component->settings->page_address.port != 0) {
        char address[REEVE_ENDPOINT_TEXT_SIZE];
        reeve_endpoint_format(&component->settings->page_address, address);
        origin = reeve_pool_format(pool, "http://%s", address);
    }
    return leads_to_loopback(origin) ? vantage->network : origin;
}

static bool add_place(const char *place)
{
    reeve_digest_add_text(place ? place : "");
    return place != NULL;
}

/* Its probes count too, since a node that makes fewer cannot stand in for this one. */
static bool add_places(const reeve_component *component, const reeve_vantage *vantage,
                       reeve_pool *pool)
{
    const reeve_config_component *settings = component->settings;
    bool is_known = true;
    if (component->path) {
        is_known &= add_place(place_folder(component->path, vantage, pool));
        reeve_digest_add_text(settings->files ? "files" : "");
    } else if (settings->commands.count > 0) {
        is_known &= add_place(vantage->root);
    }
    for (size_t i = 0; i < settings->pages.count; i++) {
        is_known &= add_place(place_page(component, settings->pages.items[i], vantage, pool));
        reeve_digest_add_text(settings->pages.items[i]);
    }
    for (size_t i = 0; i < settings->commands.count; i++) {
        reeve_digest_add_text(settings->commands.items[i]);
    }
    return is_known;
}

json_int_t reeve_likeness_of(const reeve_component *component, const reeve_vantage *vantage,
                             reeve_pool *pool)
{
    const char *shared = component->settings->shared;
    reeve_digest_begin();
    reeve_digest_add_text(component->name);
    bool may_be_shared = strcmp(shared, "auto") == 0 ? add_places(component, vantage, pool)
                                                     : strcmp(shared, "true") == 0;
    reeve_digest digest = reeve_digest_end();
    uint64_t hash = reeve_hash_span(&(reeve_key){{0}}, reeve_span_of(digest.text));
    return may_be_shared ? (json_int_t)(hash >> 1 | 1) : 0;
}
