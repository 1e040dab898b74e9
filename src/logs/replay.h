/* Runs logs through the filter, and sums up who came and what it would have done. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "config/config.h"
#include "logs/log_set.h"

/* Any member may be NULL. */
typedef struct {
    const reeve_config *config;
    const char *state; /* a folder to warm-start */
    const char *site;  /* that of every line */
    const reeve_network *trusted;
    size_t trusted_count;
    FILE *visits;
    FILE *progress; /* a terminal */
} reeve_replay_options;

/* The summary that --json prints, from which the text and the report are made; NULL on failure. */
json_t *reeve_replay(reeve_log_set *logs, const reeve_replay_options *options, reeve_error *error);
