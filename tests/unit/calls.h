/* Requests and answers of a test's own making, for traffic that the virtual sites do not have. */
#pragma once

#include "scenes.h"

/* A kind of request and the site's answer to it. What is left out is as `purpose` has it. */
typedef struct {
    virtual_purpose purpose;
    const char *method;
    const char *header; /* "Name:value", which replaces any other of that name */
    unsigned status;    /* 200 if left out */
    const char *type;
    const char *location;
    bool is_file; /* it has a modification time */
} call_kind;

extern const call_kind call_page, call_missing, call_json;

/* Sends one now, for the target that `format` gives, and says whether it reached the site. */
bool call_send(virtual_stage *stage, virtual_client *client, const call_kind *kind,
               const char *format, ...) __attribute__((format(printf, 4, 5)));

/* A client at a new address, in the one version that all of that software have here. */
virtual_client call_newcomer(virtual_stage *stage, virtual_software software);

/* A newcomer asks for so many new paths. Returns how many reached the site. */
unsigned call_scan(virtual_stage *stage, virtual_software software, const call_kind *kind,
                   unsigned paths, reeve_time gap);

/* A number below `bound`. */
unsigned call_draw(virtual_stage *stage, unsigned bound);
