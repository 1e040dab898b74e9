/* The headers that browsers and tools send. */
#pragma once

#include "base/random.h"
#include "filter/request.h"

enum {
    CLIENT_HEADERS_MAX = 20
};

typedef enum {
    SOFTWARE_CHROME,
    SOFTWARE_FIREFOX,
    SOFTWARE_SAFARI,
    SOFTWARE_LIBRARY, /* an HTTP library's defaults */
    SOFTWARE_CURL,
    SOFTWARE_GIT,
    SOFTWARE_FEED_READER,
    SOFTWARE_KINDS
} virtual_software;

typedef enum {
    PURPOSE_PAGE,
    PURPOSE_ASSET,
    PURPOSE_DATA,
    PURPOSE_FORM,
    PURPOSE_JSON_WRITE,
    PURPOSE_FOREIGN_IMAGE /* asked for by another site's page */
} virtual_purpose;

typedef struct {
    virtual_software software;
    reeve_address address;
    char agent[160];
    const char *language;
    const char *credentials; /* or NULL */
    uint64_t shuffle;        /* if not 0, seeds the order of the headers */
    bool keeps_cookies, follows_link;
    char cookie[96];
} virtual_client;

/* From an address drawn at random, under its own name in one of a few versions. */
virtual_client client_create(virtual_software software, reeve_random *random);

void client_borrow_name(virtual_client *client, virtual_software software, reeve_random *random);
void client_make_up_name(virtual_client *client, reeve_random *random);

reeve_request client_request(const virtual_client *client, virtual_purpose purpose,
                             const char *target, reeve_header headers[CLIENT_HEADERS_MAX]);
