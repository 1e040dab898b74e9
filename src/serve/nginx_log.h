/*
 * Turns nginx's error log into lines that may be kept: a service manager writes them to disk, and
 * nginx ends each with the visitor's address, query and referrer.
 */
#pragma once

#include <stdio.h>

#include "base/span.h"
#include "base/time.h"

typedef struct {
    bool severe;        /* an error or worse */
    reeve_span message; /* without nginx's prefix, and without what it says of the visitor */
} reeve_nginx_entry;

/* Starts zeroed. */
typedef struct {
    reeve_time minute_ends;
    unsigned lines; /* in this minute, shown or not */
    char last[256];
} reeve_nginx_log;

reeve_nginx_entry reeve_nginx_log_parse(const char *line);

/* Prints a severe line, unless it repeats the last or this minute has had its share. */
void reeve_nginx_log_relay(reeve_nginx_log *log, const char *line, reeve_time now, FILE *out);
