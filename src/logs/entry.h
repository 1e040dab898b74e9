/* One request as an access log tells it, whatever the format. */
#pragma once

#include "base/address.h"
#include "base/time.h"

/* A text is empty if the request lacked it, and its `data` is NULL if the log does not say. */
typedef struct {
    reeve_time time;
    reeve_address address;
    bool has_address, has_status;
    reeve_span method; /* empty if the request line was no HTTP, which `target` then holds whole */
    reeve_span target, query, protocol;
    reeve_span host, agent, referrer, user, forwarded_for;
    reeve_span content_type; /* of the response */
    unsigned status;         /* 0 if no response was sent */
    int64_t size;            /* of the response; -1 if unknown */
    uint32_t duration_ms;
} reeve_entry;

#define REEVE_ENTRY_BLANK ((reeve_entry){.size = -1})

typedef enum {
    REEVE_FIELD_NONE,
    REEVE_FIELD_TIME,
    REEVE_FIELD_ADDRESS,
    REEVE_FIELD_PEER,     /* yields to an address, which the server found behind a proxy */
    REEVE_FIELD_ENDPOINT, /* a peer that always has a port */
    REEVE_FIELD_IDENTITY, /* the common format's second field */
    REEVE_FIELD_REQUEST,
    REEVE_FIELD_METHOD,
    REEVE_FIELD_TARGET,
    REEVE_FIELD_PATH, /* yields to a target */
    REEVE_FIELD_QUERY,
    REEVE_FIELD_PROTOCOL,
    REEVE_FIELD_HOST,
    REEVE_FIELD_VIRTUAL_HOST, /* must look like one, to be told from a prefix */
    REEVE_FIELD_AGENT,
    REEVE_FIELD_REFERRER,
    REEVE_FIELD_USER,
    REEVE_FIELD_FORWARDED_FOR,
    REEVE_FIELD_CAPTURES, /* HAProxy's unnamed headers */
    REEVE_FIELD_CONTENT_TYPE,
    REEVE_FIELD_STATUS,
    REEVE_FIELD_SIZE,
    REEVE_FIELD_SECONDS,
    REEVE_FIELD_MILLISECONDS,
    REEVE_FIELD_NANOSECONDS,
    REEVE_FIELD_LOGGER,   /* Caddy logs errors in the same shape as accesses */
    REEVE_FIELD_ENVELOPE, /* a whole line that a container runtime or journal has wrapped */
    REEVE_FIELD_FOREIGN,  /* an object about another party, whose keys look like the client's */
} reeve_field;

/* The field for an nginx variable, a JSON key or a W3C column. */
reeve_field reeve_field_named(reeve_span name);

/* False if the value cannot be that field's. The entry then points into the value. */
bool reeve_entry_set(reeve_entry *entry, reeve_field field, reeve_span value);

/* The copy's texts are put in `room`, which holds reeve_entry_text_length() bytes. */
size_t reeve_entry_text_length(const reeve_entry *entry);
void reeve_entry_copy(const reeve_entry *entry, reeve_entry *copy, char *room);

/* Whether it says when, who, what and with which result. */
bool reeve_entry_is_complete(const reeve_entry *entry);
