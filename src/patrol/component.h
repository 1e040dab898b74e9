/* The components that the config names, singly or by wildcard. */
#pragma once

#include <sys/stat.h>

#include "patrol/errand.h"
#include "patrol/settings.h"

typedef struct {
    const char *name, *path;
} reeve_alias;

typedef struct {
    const char *name; /* printable, and no other component's */
    const char *path; /* may be NULL */
    const reeve_config_component *settings;
    REEVE_LIST(reeve_alias) aliases; /* the other matches that lead to its folder */
} reeve_component;

typedef REEVE_LIST(reeve_component) reeve_components;

/* Looks the wildcards up now. The result is sorted by name. */
REEVE_MUST_CHECK bool reeve_components_list(const reeve_config *config, reeve_pool *pool,
                                            reeve_components *components, reeve_error *error);

/* Whether a runner that started now would take the config. */
REEVE_MUST_CHECK bool reeve_components_check(const reeve_config *config, reeve_error *error);

/* NULL if there is none of that name. */
const reeve_component *reeve_components_find(const reeve_components *components, const char *name);

/* Puts `name` in place of {name} and `path` in place of {path}, reading neither. */
const char *reeve_template_fill(const char *text, const char *name, const char *path,
                                reeve_pool *pool);

/* The words with the component's name and path filled in, closed by NULL; NULL on failure. */
const char *const *reeve_component_arguments(const reeve_component *component,
                                             const reeve_texts *words, reeve_pool *pool,
                                             reeve_error *error);

/*
 * The last owner on the path who is not root, up to the first link of such an owner: whoever can
 * point the path elsewhere must not gain the rights of what it then leads to.
 */
bool reeve_path_find_owner(const char *path, reeve_pool *pool, struct stat *owner,
                           reeve_error *error);

/* Who probes and repairs it. With `shuns_root`, that is nobody in place of root. */
REEVE_MUST_CHECK bool reeve_component_identity(const reeve_component *component, bool shuns_root,
                                               reeve_pool *pool, reeve_identity *identity,
                                               reeve_error *error);
