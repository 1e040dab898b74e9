/* The daemon's end of the link folder: evidence comes in, and the model goes out. */
#pragma once

#include <event2/event.h>
#include <limits.h>
#include <sys/stat.h>

#include "filter/echo.h"
#include "filter/evidence.h"
#include "system/account.h"
#include "system/link_folder.h"

typedef struct {
    /* Set by the caller. `take` gets NULL for a malformed message. */
    const char *path;
    reeve_account owner;
    reeve_link_name inner; /* as it was last, if that is known */
    struct event_base *events;
    void (*take)(const reeve_batch *batch, void *user);
    void (*take_echoes)(const reeve_echo_batch *batch, void *user);
    void *user;

    int folder, socket; /* the inner folder; both -1 at first */
    struct event *readable;
    struct stat model;   /* as last published */
    char name[PATH_MAX]; /* for messages: `path` may lead through /proc */
    bool is_unsaved;     /* it was made again, perhaps by nginx and so under another inner name */
} reeve_link;

REEVE_MUST_CHECK bool reeve_link_open(reeve_link *link, reeve_error *error);

/* Makes the folder and the socket again if they were removed or moved away. */
REEVE_MUST_CHECK bool reeve_link_mend(reeve_link *link, reeve_error *error);

/* Whether the model that was last published has since been removed, or written over in place. */
bool reeve_link_model_is_damaged(const reeve_link *link);

REEVE_MUST_CHECK bool reeve_link_publish(reeve_link *link, reeve_span model, reeve_error *error);

/* The model stays, for nginx to decide from. */
void reeve_link_close(reeve_link *link);
