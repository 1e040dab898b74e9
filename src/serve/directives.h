/*
 * Writes the private nginx's config. A setting reaches it only as a number, as a name whose
 * alphabet the config has checked, or through one of the quoting functions.
 */
#pragma once

#include <stdio.h>

#include "serve/workspace.h"

typedef struct {
    FILE *out;
    reeve_pool *pool;
    const reeve_config *config;
    const reeve_workspace *workspace;
    const char *module;
    int pid_file;
} reeve_directives;

void reeve_directives_write(const reeve_directives *to);

/* Writes one line. */
void reeve_directives_put(const reeve_directives *to, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#define PUT(...) reeve_directives_put(to, __VA_ARGS__)

/* One token, for a directive that takes no variables. */
const char *reeve_directives_quote(const reeve_directives *to, const char *text);

/* One token, for a directive that would read `$` as the start of a variable. */
const char *reeve_directives_quote_literal(const reeve_directives *to, const char *text);

void reeve_directives_include(const reeve_directives *to, const reeve_texts *files);

/* The reverse proxy's part of the http block, an upstream block, and its part of a server block. */
void reeve_directives_proxy_http(const reeve_directives *to);
void reeve_directives_proxy_upstream(const reeve_directives *to, const reeve_upstream *upstream,
                                     size_t number);
void reeve_directives_proxy_server(const reeve_directives *to, const reeve_upstream *upstream,
                                   size_t number);

/* The static files' part of the http block, and of a server block; a NULL root is the demo. */
void reeve_directives_files_http(const reeve_directives *to);
void reeve_directives_files_server(const reeve_directives *to, const char *root);
