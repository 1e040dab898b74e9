#include "patrol/component.h"

#include <glob.h>
#include <limits.h>
#include <pwd.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "daemon/trouble.h"
#include "patrol/tree.h"

enum {
    COMPONENTS_MAX = 100000
};

typedef struct {
    const reeve_config *config;
    reeve_pool *pool;
    reeve_components *components;
    json_t *names, *paths; /* those taken */
    json_t *folders;       /* from a device and inode to the index of its component */
} listing;

static bool has_wildcard(reeve_span text)
{
    return text.length > 0 && strcspn(text.data, "*?[") < text.length;
}

static const char *printable(reeve_pool *pool, const char *text)
{
    size_t size = REEVE_PRINTABLE_SIZE(strlen(text)) + sizeof "\\x5c";
    char *key = reeve_pool_allocate(pool, size);
    reeve_tree_key(reeve_span_of(text), key, size);
    return key;
}

/* The parts of the path that wildcards matched, such as "ann" of /home/ann/www. */
static const char *name_of_match(reeve_pool *pool, const char *pattern, const char *path)
{
    const char *name = NULL;
    reeve_span parts = reeve_span_of(path);
    for (reeve_span wanted = reeve_span_of(pattern); wanted.length > 0;) {
        reeve_span part = reeve_span_cut(&parts, '/');
        if (has_wildcard(reeve_span_cut(&wanted, '/'))) {
            name = reeve_pool_format(pool, "%s%s%.*s", name ? name : "", name ? "/" : "",
                                     (int)part.length, part.data);
        }
    }
    return printable(pool, name ? name : path);
}

/* Without doubled or trailing slashes, so that one folder has one spelling. */
static char *tidy_path(reeve_pool *pool, const char *path)
{
    char *tidy = reeve_pool_allocate(pool, strlen(path) + 1);
    for (char *end = tidy; *path; path++) {
        if (*path != '/' || (path[1] != '/' && (path[1] || end == tidy))) {
            *end++ = *path;
        }
    }
    return tidy;
}

static void add(listing *list, const reeve_config_component *settings, const char *name,
                const char *path)
{
    *REEVE_LIST_ADD(list->pool, list->components) =
        (reeve_component){.name = name, .path = path, .settings = settings};
    json_object_set_nocheck(list->names, name, json_true());
    if (path) {
        json_object_set_nocheck(list->paths, path, json_true());
    }
}

/* NULL if it is no folder. */
static const char *folder_key(reeve_pool *pool, const char *path)
{
    struct stat status;
    return path && stat(path, &status) == 0 && S_ISDIR(status.st_mode)
               ? reeve_pool_format(pool, "%ju:%ju", (uintmax_t)status.st_dev,
                                   (uintmax_t)status.st_ino)
               : NULL;
}

/* Gives the folder to the component that is added next. */
static void take_folder(listing *list, const char *key)
{
    if (key && !json_object_get(list->folders, key)) {
        json_object_set_new(list->folders, key, json_integer((json_int_t)list->components->count));
    }
}

/* Links before the first wildcard are the same for every match, and do not count. */
static bool passes_link(reeve_pool *pool, const char *pattern, const char *path)
{
    size_t start = strcspn(pattern, "*?[\\");
    char *rest = reeve_pool_copy(pool, reeve_span_of(path));
    struct stat status;
    for (char *end = rest + strlen(rest); end && end > rest + start; end = strrchr(rest, '/')) {
        *end = '\0';
        if (lstat(rest, &status) == 0 && S_ISLNK(status.st_mode)) {
            return true;
        }
    }
    return false;
}

static void add_match(listing *list, const reeve_config_component *settings, reeve_alias match,
                      bool is_link)
{
    const char *key = folder_key(list->pool, match.path);
    if (!key || json_object_get(list->paths, match.path)) {
        return;
    }
    /* Where there are only links, one user's must not take the site from another's. */
    struct stat owner;
    reeve_error ignored;
    if (is_link && !json_object_get(list->folders, key) &&
        reeve_path_find_owner(match.path, list->pool, &owner, &ignored)) {
        key = reeve_pool_format(list->pool, "%s:%u", key, owner.st_uid);
    }
    const json_t *index = json_object_get(list->folders, key);
    if (index) {
        reeve_component *component = &list->components->items[json_integer_value(index)];
        *REEVE_LIST_ADD(list->pool, &component->aliases) = match;
        json_object_set_nocheck(list->paths, match.path, json_true());
    } else {
        take_folder(list, key);
        add(list, settings,
            json_object_get(list->names, match.name) ? printable(list->pool, match.path)
                                                     : match.name,
            match.path);
    }
}

/* A folder that an earlier or a single section names is left to that one. Links go last. */
static void add_matches(listing *list, const reeve_config_component *settings, const char *pattern)
{
    glob_t matches = {0};
    glob(pattern, 0, NULL, &matches);
    for (int links = 0; links <= 1; links++) {
        for (size_t i = 0; i < matches.gl_pathc; i++) {
            if (passes_link(list->pool, pattern, matches.gl_pathv[i]) == links) {
                const char *path = reeve_pool_copy(list->pool, reeve_span_of(matches.gl_pathv[i]));
                add_match(list, settings,
                          (reeve_alias){name_of_match(list->pool, pattern, path), path}, links);
            }
        }
    }
    if (matches.gl_pathc == 0) {
        reeve_log("%s:%d: component %s matches no folder yet; check its path", list->config->file,
                  settings->head.line, settings->head.name);
    }
    globfree(&matches);
}

static void add_sections(listing *list, bool wild)
{
    for (size_t i = 0; i < list->config->components.count; i++) {
        const reeve_config_component *settings = &list->config->components.items[i];
        const char *path = settings->path ? tidy_path(list->pool, settings->path) : NULL;
        bool is_pattern = path && has_wildcard(reeve_span_of(path));
        if (wild && is_pattern) {
            add_matches(list, settings, path);
        } else if (!wild && !is_pattern) {
            take_folder(list, folder_key(list->pool, path));
            add(list, settings, settings->head.name, path);
        }
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const reeve_component *)a)->name, ((const reeve_component *)b)->name);
}

static bool holds(const char *folder, const char *inner)
{
    char outer[PATH_MAX];
    return realpath(folder, outer) && strncmp(inner, outer, strlen(outer)) == 0 &&
           (!inner[strlen(outer)] || inner[strlen(outer)] == '/' || !outer[1]);
}

static bool check(const reeve_component *component, const char *state, reeve_error *error)
{
    const char *user = component->settings->user;
    const struct passwd *account = user ? getpwnam(user) : NULL;
    if (user && !account) {
        return REEVE_FAIL(error, "names the unknown user %s; create it or name another", user);
    }
    if (account && geteuid() != 0 && account->pw_uid != geteuid()) {
        return REEVE_FAIL(error, "runs as %s, which only root can become; start as root", user);
    }
    return !component->path || !component->settings->files || !holds(component->path, state) ||
           REEVE_FAIL(error, "holds the state folder, where the site could change its own "
                             "baseline; move the state folder out of it");
}

/* Two that compare one path would overwrite each other's baseline. */
static bool claim_baseline(const reeve_component *component, json_t *claims, reeve_error *error)
{
    if (!component->path || !component->settings->files) {
        return true;
    }
    const char *other = json_string_value(json_object_get(claims, component->path));
    if (other) {
        return REEVE_FAIL(error, "has the path of %s; merge them, or give one `files = false`",
                          other);
    }
    json_object_set_new_nocheck(claims, component->path, json_string_nocheck(component->name));
    return true;
}

bool reeve_components_list(const reeve_config *config, reeve_pool *pool,
                           reeve_components *components, reeve_error *error)
{
    listing list = {config, pool, components, json_object(), json_object(), json_object()};
    *components = (reeve_components){0};
    add_sections(&list, false);
    add_sections(&list, true);
    json_decref(list.names);
    json_decref(list.paths);
    json_decref(list.folders);
    if (components->count > COMPONENTS_MAX) {
        return REEVE_FAIL(error, "%s names more than %d components; narrow its wildcards",
                          config->file, COMPONENTS_MAX);
    }
    char real[PATH_MAX];
    const char *state = realpath(config->state, real) ? real : config->state;
    json_t *claims = json_object();
    for (size_t i = 0; i < components->count; i++) {
        const reeve_component *component = &components->items[i];
        if (!check(component, state, error) || !claim_baseline(component, claims, error)) {
            json_decref(claims);
            return REEVE_FAIL(error, "%s:%d: component %s %s", config->file,
                              component->settings->head.line, component->name, error->text);
        }
    }
    json_decref(claims);
    if (components->count > 0) {
        qsort(components->items, components->count, sizeof(reeve_component), compare_names);
    }
    return true;
}

bool reeve_components_check(const reeve_config *config, reeve_error *error)
{
    reeve_pool pool = {0};
    reeve_components components;
    bool is_valid = reeve_components_list(config, &pool, &components, error);
    reeve_pool_free(&pool);
    return is_valid;
}

const reeve_component *reeve_components_find(const reeve_components *components, const char *name)
{
    return components->count == 0
               ? NULL
               : bsearch(&(reeve_component){.name = name}, components->items, components->count,
                         sizeof(reeve_component), compare_names);
}
