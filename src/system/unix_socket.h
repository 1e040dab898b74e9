/* Unix sockets in a folder that is held open, however long its path and whoever may walk it. */
#pragma once

#include "system/account.h"

/* Replaces any file of that name. The socket does not block. -1 with errno set on failure. */
int reeve_socket_bind(int folder, const char *name, int type, mode_t mode,
                      const reeve_account *owner);

/* The socket does not block. -1 with errno set on failure. */
int reeve_socket_connect(int folder, const char *name, int type);
