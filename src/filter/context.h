/* What is known of a request when its policy is chosen. */
#pragma once

#include "filter/rules.h"

typedef enum {
    REEVE_KIND_NAVIGATION, /* a browser opens a page */
    REEVE_KIND_FORM,       /* a browser sends a form */
    REEVE_KIND_FETCH,      /* a browser's page reads something */
    REEVE_KIND_SAVE,       /* a browser's page writes something */
    REEVE_KIND_READ,       /* any other client reads */
    REEVE_KIND_WRITE,      /* any other client writes */
    REEVE_KINDS
} reeve_kind;

typedef enum {
    REEVE_STANDING_NEW,
    REEVE_STANDING_KNOWN,   /* a browser that fetched the beacon, or a tool with a clean record */
    REEVE_STANDING_CLEARED, /* passed a check */
    REEVE_STANDING_MEMBER,  /* the site has accepted its log-in or credentials */
    REEVE_STANDINGS
} reeve_standing;

typedef enum {
    REEVE_PROGRESS_NONE,
    REEVE_PROGRESS_PAGE,
    REEVE_PROGRESS_ASSETS,
    REEVE_PROGRESS_MISSES, /* it has lately asked for what is not there */
    REEVE_PROGRESS_HABIT,  /* a tool that asks for what it always has */
    REEVE_PROGRESS_STEPS
} reeve_progress;

typedef enum {
    REEVE_REFERRER_NONE,
    REEVE_REFERRER_OWN,
    REEVE_REFERRER_FOREIGN,
    REEVE_REFERRER_KINDS
} reeve_referrer;

/* Bits for how far the headers fit a browser. */
enum {
    REEVE_FIT_NAME = 1,
    REEVE_FIT_LANGUAGE = 2,
    REEVE_FIT_ENCODING = 4,
    REEVE_FIT_METADATA = 8,
    REEVE_FIT_PREFLIGHT = 16
};

/* The texts are the visitor's own bytes, cut to fit and closed by NUL. Hashes are keyed. */
typedef struct {
    reeve_address address;
    uint32_t shape;    /* which headers came, in what order, and what they accept */
    uint32_t language; /* Accept-Language */
    uint32_t target;   /* path and query; never stored */
    uint16_t redirect; /* in a fleet, a mark of where the site sent an unconfirmed visit; or 0 */
    uint8_t kind, standing, progress, referrer, fit;
    uint8_t has_cookies;
    uint8_t has_query;
    uint8_t has_credentials;
    uint8_t credentials_count; /* it has some, on a site that is known to ask for them */
    uint8_t has_fetched_beacon;
    uint8_t successes;     /* of its visit so far */
    uint8_t ahead_of_page; /* its page may have come from another node */
    uint8_t sensitive;     /* the operator has marked the path */
    uint8_t forwarded;     /* it came through a proxy that nginx was not told to trust */
    uint8_t observed;      /* nginx's own config lets it be observed only */
    char site[REEVE_SITE_SIZE];
    char method[12];
    char path[96];
    char agent[192];
} reeve_context;

const char *reeve_kind_name(reeve_kind kind);
const char *reeve_standing_name(reeve_standing standing);

static inline bool reeve_kind_writes(reeve_kind kind)
{
    return kind == REEVE_KIND_FORM || kind == REEVE_KIND_SAVE || kind == REEVE_KIND_WRITE;
}

static inline bool reeve_kind_is_browser(reeve_kind kind)
{
    return kind != REEVE_KIND_READ && kind != REEVE_KIND_WRITE;
}

/* Whether the answer is shown to a person, who can then take a check. */
static inline bool reeve_kind_shows_page(reeve_kind kind)
{
    return kind == REEVE_KIND_NAVIGATION || kind == REEVE_KIND_FORM;
}

/* Whether a sandbox withholds the request. */
static inline bool reeve_context_is_guarded(const reeve_context *context)
{
    return context->sensitive || reeve_kind_writes(context->kind);
}

/* Whether the enumerations are in range and the texts closed, as they may not be off the wire. */
bool reeve_context_is_valid(const reeve_context *context);
