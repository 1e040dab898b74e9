/*
 * The folder of `portreeve_link`, through which nginx and the daemon meet.
 *
 * Owners and groups cannot keep out a site's own code, which often runs as the user of nginx's
 * workers. So the files lie in an inner folder with a random name. Everyone may pass through the
 * link folder, but only the daemon's user and group and root, such as nginx's master, may list it.
 */
#pragma once

#include <stdbool.h>

#define REEVE_LINK_FOLDER_DEFAULT "/run/portreeve"

/* Written by the daemon, and put in place by rename. It holds the secret. */
#define REEVE_LINK_MODEL "model"

/* The daemon's Unix datagram socket, which takes one reeve_batch or reeve_echo_batch a message. */
#define REEVE_LINK_SOCKET "evidence.sock"

/* Only in a fleet: a reeve_echo_ring, which the daemon writes in place. */
#define REEVE_LINK_ECHOES "echoes"

enum {
    REEVE_LINK_FOLDER_MODE = 0751,
    REEVE_LINK_INNER_MODE = 0711,
    REEVE_LINK_FILE_MODE = 0644,
    REEVE_LINK_SOCKET_MODE = 0666,
    REEVE_LINK_NAME_LENGTH = 24 /* hexadecimal digits */
};

/* The inner folder's name, or empty. It is a secret: never log it. */
typedef struct {
    char text[REEVE_LINK_NAME_LENGTH + 1];
} reeve_link_name;

/* Lists the open link folder. False with errno set, and `name` as it was, if it finds none. */
bool reeve_link_folder_find(int folder, reeve_link_name *name);

/* Whether it holds nothing, or only an inner folder, and so can serve no other purpose. */
bool reeve_link_folder_is_dedicated(int folder);

/* Opens the inner folder of the link folder at `path`. -1 if there is none. */
int reeve_link_folder_open(const char *path);

/*
 * Opens the inner folder and sets `name`. If there is none, it makes one: under the `name` given,
 * which a running nginx may still know, or else under a new one. -1 with errno set on failure.
 */
int reeve_link_folder_enter(int folder, reeve_link_name *name);
