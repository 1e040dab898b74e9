/* Works out what a line of a log leaves open, from what earlier lines showed of client and site. */
#pragma once

#include "filter/request.h"
#include "logs/content.h"
#include "logs/entry.h"

typedef struct {
    reeve_content content;
    bool writes, browser, preflight;
    bool from_own_page;
    bool typed; /* no page would have asked for it in this way */
    bool feed;
    uint32_t password;      /* changes whenever the user may have given another */
    bool site_shows_assets; /* many servers log none, or leave them to a CDN */
} reeve_clues;

/* Of constant size. Release it with free(). */
typedef struct reeve_habits reeve_habits;
reeve_habits *reeve_habits_new(void);

/* `request` has the entry's method, path and query. */
reeve_clues reeve_clues_gather(reeve_habits *habits, const reeve_entry *entry,
                               const reeve_request *request, reeve_time now);
