/* How a setting is declared. Its parsing, default, flag and reference entry follow from that. */
#pragma once

#include "config/config.h"

enum {
    REEVE_CONFIG_LIST_MAX = REEVE_NETWORK_RULES_MAX, /* values */
    REEVE_CONFIG_SECTIONS_MAX = 16384 /* of one sort; libConfuse compares each title with all */
};

typedef struct reeve_setting reeve_setting;

/* One value on its way from the file, a flag or a default into the config. */
typedef struct {
    const reeve_setting *setting;
    const char *text;
    const char *folder; /* where a relative path starts */
    reeve_pool *pool;
} reeve_value;

typedef struct {
    const char *name; /* as in the help, such as "CIDR" */
    size_t size;      /* of one item of a list; 0 if `parse` adds to the member by itself */
    /* The error continues a sentence that starts with the setting's name. */
    bool (*parse)(const reeve_value *value, void *member, reeve_error *error);
} reeve_value_type;

/* A table holds at most 64 and ends with a NULL name. */
struct reeve_setting {
    const char *name;
    const reeve_value_type *type;
    size_t offset; /* of its member in the section's struct */
    const char *help;
    const char *fallback;       /* the default, as it would be written */
    uint64_t least, most;       /* of a number or size; `most` also of a text's length */
    const char *const *choices; /* of a text, closed by NULL */
    const char *flag;           /* without the dashes; NULL for none */
    reeve_flag_scope scope;
    bool scope_alone; /* wider scopes lack the flag */
    bool list;
};

/* `NAME TITLE { ... }` in the file, which adds a struct to a list of the config. */
typedef struct {
    const char *name;
    const reeve_setting *settings;
    const reeve_setting *title; /* stored as a text */
    size_t size;                /* of the struct, which starts with a reeve_config_head */
    size_t offset;              /* of the list in reeve_config */
    /* Judges the whole section, with defaults filled in; may be NULL. */
    bool (*check)(const void *section, reeve_error *error);
} reeve_section;

/* The leading members of a setting of the struct reeve_config_HOLDER, and of its section. */
#define REEVE_SETTING_IN(holder, member, kind) \
    .name = #member, .type = &reeve_value_##kind, .offset = offsetof(reeve_config_##holder, member)
#define REEVE_SECTION(holder, member, kind, length)                                 \
    .name = #holder, .settings = holder##_settings,                                 \
    .title = &(const reeve_setting){.type = &reeve_value_##kind, .most = (length)}, \
    .size = sizeof(reeve_config_##holder), .offset = offsetof(reeve_config, member)

/* The settings outside any section. */
extern const reeve_setting reeve_settings_table[];

/* Ends with NULL. */
extern const reeve_section *const reeve_sections[];

/* Sections that hold unless the file has one of the same title. */
extern const char reeve_default_crawlers[];

/* The `check` of a site, and of the default one. */
bool reeve_config_site_check(const void *section, reeve_error *error);

/* Each type, with the C type of its member or of its list's items. */
extern const reeve_value_type reeve_value_switch;   /* bool */
extern const reeve_value_type reeve_value_number;   /* uint64_t */
extern const reeve_value_type reeve_value_size;     /* uint64_t */
extern const reeve_value_type reeve_value_duration; /* uint64_t, milliseconds */
extern const reeve_value_type reeve_value_share;    /* double */
extern const reeve_value_type reeve_value_text;     /* const char * */
extern const reeve_value_type reeve_value_word;     /* const char * */
extern const reeve_value_type reeve_value_file;     /* const char * */
extern const reeve_value_type reeve_value_pem;      /* const char * */
extern const reeve_value_type reeve_value_folder;   /* const char * */
extern const reeve_value_type reeve_value_template; /* reeve_span */
extern const reeve_value_type reeve_value_learner;  /* reeve_learner_kind */
extern const reeve_value_type reeve_value_host;     /* const char * */
extern const reeve_value_type reeve_value_alias;    /* const char * */
extern const reeve_value_type reeve_value_url_path; /* const char * */
extern const reeve_value_type reeve_value_url;      /* const char * */
extern const reeve_value_type reeve_value_upstream; /* reeve_upstream */
extern const reeve_value_type reeve_value_endpoint; /* reeve_endpoint */
extern const reeve_value_type reeve_value_network;  /* reeve_network */
extern const reeve_value_type reeve_value_ranges;   /* reeve_networks, from a file */
extern const reeve_value_type reeve_value_redis;    /* reeve_redis_address */
extern const reeve_value_type reeve_value_password; /* const char *, from a file */

/* Parses the value into the section's struct, and notes it as given. */
bool reeve_setting_store(const reeve_setting *table, const reeve_value *value, void *section,
                         reeve_error *error);

/* Gives each setting that was not given its default. */
bool reeve_setting_store_defaults(const reeve_setting *table, reeve_pool *pool, void *section,
                                  reeve_error *error);

bool reeve_setting_is_given(const reeve_setting *table, const char *name, const void *section);

/* NULL if the table has none of that name. */
const reeve_setting *reeve_setting_find(const reeve_setting *table, const char *name);

/* The value as an absolute path. */
const char *reeve_value_path(const reeve_value *value);

/* For a URL that libcurl is to fetch. */
REEVE_MUST_CHECK bool reeve_url_has_ascii_host(const char *url, reeve_error *error);
