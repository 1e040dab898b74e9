/* A line format in the notation of nginx's log_format. Every text format is read through one. */
#pragma once

#include "base/error.h"
#include "logs/entry.h"

enum {
    REEVE_PATTERN_STEPS_MAX = 96,
    REEVE_PATTERN_TEXT_MAX = 4096
};

/* A variable, and the text between it and the next. */
typedef struct {
    uint8_t field;
    uint8_t least_length;  /* of a value that holds a space */
    bool ends_at_path;     /* a target follows with nothing between */
    bool precedes_request; /* the user of the common format, before the time and a quote */
    uint16_t start, length;
} reeve_pattern_step;

typedef struct {
    char text[REEVE_PATTERN_TEXT_MAX];
    size_t opening_length;
    reeve_pattern_step steps[REEVE_PATTERN_STEPS_MAX];
    size_t step_count;
    size_t required_count; /* a line may end, or go on differently, after this many steps */
} reeve_pattern;

/* Takes the bare format, or the whole directive as it stands in nginx.conf. */
REEVE_MUST_CHECK bool reeve_pattern_compile(reeve_pattern *pattern, reeve_span format,
                                            reeve_error *error);

/* Makes the steps after the first one for `field` optional. */
void reeve_pattern_relax_after(reeve_pattern *pattern, reeve_field field);

/* Fills a blank entry. Text behind the pattern's end is ignored. */
bool reeve_pattern_match(const reeve_pattern *pattern, reeve_span line, reeve_entry *entry);
