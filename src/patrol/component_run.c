/* With which arguments, and as whom, a component's probes and repair run. */
#include <errno.h>
#include <pwd.h>
#include <unistd.h>

#include "patrol/component.h"

bool reeve_path_find_owner(const char *path, reeve_pool *pool, struct stat *owner,
                           reeve_error *error)
{
    *owner = (struct stat){0};
    for (const char *end = path; *end && !S_ISLNK(owner->st_mode);) {
        end = strchrnul(end + 1, '/');
        const char *start = reeve_pool_copy(pool, (reeve_span){path, (size_t)(end - path)});
        struct stat status;
        if (lstat(start, &status) != 0 || (status.st_uid == 0 && stat(start, &status) != 0)) {
            return REEVE_FAIL(error, "cannot find %s: %s; check `path`", start, strerror(errno));
        }
        if (status.st_uid != 0) {
            *owner = status;
        }
    }
    return true;
}

const char *reeve_template_fill(const char *text, const char *name, const char *path,
                                reeve_pool *pool)
{
    static const size_t mark_length = sizeof "{name}" - 1;
    const char *filled = "";
    for (const char *mark = text; (mark = strchr(mark, '{')); mark++) {
        const char *value = strncmp(mark, "{name}", mark_length) == 0   ? name
                            : strncmp(mark, "{path}", mark_length) == 0 ? path
                                                                        : NULL;
        if (value) {
            filled = reeve_pool_format(pool, "%s%.*s%s", filled, (int)(mark - text), text, value);
            text = mark + mark_length;
        }
    }
    return reeve_pool_format(pool, "%s%s", filled, text);
}

const char *const *reeve_component_arguments(const reeve_component *component,
                                             const reeve_texts *words, reeve_pool *pool,
                                             reeve_error *error)
{
    const char **arguments = reeve_pool_allocate(pool, (words->count + 1) * sizeof *arguments);
    for (size_t i = 0; i < words->count; i++) {
        arguments[i] = reeve_template_fill(words->items[i], component->name, component->path, pool);
        if (arguments[i][0] == '-' && words->items[i][0] != '-') {
            reeve_error_set(error, "its name would be read as an option; rename the folder");
            return NULL;
        }
    }
    return arguments;
}

bool reeve_component_identity(const reeve_component *component, bool shuns_root, reeve_pool *pool,
                              reeve_identity *identity, reeve_error *error)
{
    const char *name = component->settings->user;
    struct stat owner = {.st_uid = geteuid(), .st_gid = getegid()};
    if (geteuid() == 0 && !name && component->path &&
        !reeve_path_find_owner(component->path, pool, &owner, error)) {
        return false;
    }
    if (!name && owner.st_uid == 0 && (shuns_root || !component->path)) {
        name = "nobody";
    }
    const struct passwd *account = name ? getpwnam(name) : getpwuid(owner.st_uid);
    if (account) {
        *identity = (reeve_identity){account->pw_uid, account->pw_gid,
                                     reeve_pool_copy(pool, reeve_span_of(account->pw_name)),
                                     reeve_pool_copy(pool, reeve_span_of(account->pw_dir))};
    } else {
        gid_t group = owner.st_gid != 0 ? owner.st_gid : owner.st_uid;
        *identity = (reeve_identity){.user = owner.st_uid, .group = group};
    }
    return account || !name || REEVE_FAIL(error, "there is no user %s; set `user`", name);
}
