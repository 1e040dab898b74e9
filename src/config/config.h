/*
 * The operator's settings: flags over a libConfuse file over defaults. settings.c declares each
 * one.
 *
 * Paths are absolute. A text that was not given and has no default is NULL.
 */
#pragma once

#include "base/endpoint.h"
#include "cli/options.h"
#include "filter/rules.h"
#include "learn/learner.h"
#include "system/pool.h"

typedef REEVE_LIST(const char *) reeve_texts;
typedef REEVE_LIST(reeve_network) reeve_networks;
typedef REEVE_LIST(reeve_endpoint) reeve_endpoints;

/* The first member of every struct that a section of the file fills. */
typedef struct {
    const char *name; /* the section's title */
    int line;         /* of its opening brace */
    uint64_t given;   /* bit n: the nth setting of its table was given */
} reeve_config_head;

typedef struct {
    const char *url;  /* as given; NULL if there is no upstream */
    const char *host; /* a name or an address, IPv6 in brackets; NULL for a socket */
    const char *socket;
    uint16_t port;
    bool tls;
} reeve_upstream;

typedef struct {
    const char *name;            /* for messages, so without the password; NULL without Redis */
    const char *host, *socket;   /* one is NULL */
    const char *user, *password; /* either may be NULL */
    uint16_t port;
    unsigned database;
} reeve_redis_address;

typedef struct {
    reeve_config_head head;
    reeve_texts aliases;
    reeve_upstream upstream;
    const char *root;
    const char *tls_certificate, *tls_key;
    const char *mode;
    reeve_texts exempt, sensitive;
    reeve_networks allow, deny;
} reeve_config_site;

typedef struct {
    reeve_config_head head;
    double friction, stops, cost;
} reeve_config_policy;

/* With `agent` set, `domains` is not empty. The ranges are in the rules already. */
typedef struct {
    reeve_config_head head;
    const char *agent;   /* text in the User-Agent, in any case, that prompts a DNS check */
    reeve_texts domains; /* in lower case, with no dot at either end */
    reeve_networks ranges;
} reeve_config_crawler;

typedef struct {
    reeve_config_head head;
    const char *file; /* NULL without one */

    const char *state;
    const char *link; /* for `portreeve daemon` */
    const char *user; /* whom to become when started as root; NULL leaves the choice open */
    reeve_endpoint admin;
    bool admin_given; /* if not, any free port will do when that one is busy */

    reeve_rules rules; /* ready to use; built from the members below */
    bool observe, beacon, learn;
    reeve_learner_kind learner;
    const char *operator_name, *contact;
    reeve_span page_template;
    reeve_config_site default_site;      /* its paths and networks hold for every site */
    REEVE_LIST(reeve_config_site) sites; /* those of `server_names` too */
    REEVE_LIST(reeve_config_policy) policies;
    REEVE_LIST(reeve_config_crawler) crawlers;

    reeve_endpoint resolver; /* port 0 for the system's */
    uint64_t retention_days;
    const char *decision_log;
    const char *notify_webhook;
    reeve_texts notify_command; /* a program and its arguments */

    reeve_redis_address redis;
    const char *redis_password; /* from a file; it beats the URL's */

    reeve_endpoints listen, redirect_listen;
    reeve_texts server_names;
    const char *upstream_ca, *upstream_host;
    bool upstream_verify;
    uint64_t upstream_timeout; /* seconds */
    uint64_t workers;          /* 0 for one a core */
    uint64_t largest_body;     /* bytes; 0 for no limit */
    uint64_t memory;           /* bytes */
    reeve_networks trusted, trusted_from_files;
    const char *client_address_header;
    bool proxy_protocol;
    bool forward_auth;
    const char *nginx;
    reeve_texts include_main, include_http, include_server, include_location;

    const char *patrol_scheduler;
    uint64_t patrol_budget, patrol_mass_update;
    uint64_t patrol_tick;                                 /* milliseconds */
    REEVE_LIST(struct reeve_config_component) components; /* see patrol/settings.h */
    REEVE_LIST(struct reeve_config_command) commands;

    reeve_pool pool;
} reeve_config;

/* Which flags a command takes. Each scope includes those before it. */
typedef enum {
    REEVE_FLAGS_STATE,  /* --config and --state */
    REEVE_FLAGS_DAEMON, /* `portreeve daemon` */
    REEVE_FLAGS_SERVE
} reeve_flag_scope;

enum {
    REEVE_CONFIG_FLAGS_MAX = 32
};

typedef struct {
    const struct reeve_setting *setting;
    char help[160];
    bool on;
    reeve_option_list values;
} reeve_config_flag;

/* What the command line said. Keep it, to load again on SIGHUP. It must not be moved. */
typedef struct {
    reeve_option options[REEVE_CONFIG_FLAGS_MAX + 1]; /* for reeve_usage */
    const char *file;
    reeve_config_flag given[REEVE_CONFIG_FLAGS_MAX];
} reeve_config_flags;

/* Fills `flags->options` with the scope's flags and then the command's `own`, which may be NULL. */
void reeve_config_flags_init(reeve_config_flags *flags, reeve_flag_scope scope,
                             const reeve_option *own);

/* Also reads the range files and the page template. NULL, with the error set, on any fault. */
reeve_config *reeve_config_load(const reeve_config_flags *flags, reeve_error *error);
void reeve_config_free(reeve_config *config);

bool reeve_config_trusts_peers(const reeve_config *config);

/* Whether it has no site to serve, and no front end to answer. */
bool reeve_config_serves_demo(const reeve_config *config);

/* Whether any site has an upstream or a root. */
bool reeve_config_has_origin(const reeve_config *config);

/* Whether visitors can come from another machine, directly or through a front end. */
bool reeve_config_faces_strangers(const reeve_config *config);

/* Where a command looks for the daemon: a user with no state of their own means the service's. */
const char *reeve_config_find_state(const reeve_config *config);
