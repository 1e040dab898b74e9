/*
 * Simulated sites. Each has pages under /page/, a JSON API under /api/, assets under /static/,
 * /feed.xml, /login and repositories under /git/.
 */
#pragma once

#include "filter/request.h"

#define SITE_NAME "site.example"

typedef struct {
    const char *name;
    unsigned pages;
    unsigned assets, api_calls; /* that a browser fetches from the site for each page */
    unsigned unknown_status;    /* for a path that is not there */
    unsigned failed_login_status;
    unsigned page_ms;
    bool single_page;    /* every page is the same shell, and log-ins are JSON */
    bool forbids_beacon; /* by its content security policy */
} virtual_site;

enum {
    SITE_WIKI,
    SITE_APP,
    SITE_SHOP,
    SITES
};

extern const virtual_site virtual_sites[SITES];

reeve_response site_answer(const virtual_site *site, const reeve_request *request);
