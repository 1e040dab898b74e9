/* The two files through which nginx and the daemon meet, in the folder of `portreeve_link`. */
#pragma once

#define REEVE_LINK_FOLDER_DEFAULT "/run/portreeve"

/* Written by the daemon, and put in place by rename. It holds the secret. */
#define REEVE_LINK_MODEL "model"

/* The daemon's Unix datagram socket, which takes one reeve_batch or reeve_echo_batch a message. */
#define REEVE_LINK_SOCKET "evidence.sock"

/* Only in a fleet: a reeve_echo_ring, which the daemon writes in place. */
#define REEVE_LINK_ECHOES "echoes"
