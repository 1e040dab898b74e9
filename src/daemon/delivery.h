/* One attempt to deliver a notification, in a child process that can hang or crash by itself. */
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "base/time.h"
#include "config/config.h"

typedef enum {
    REEVE_CHANNEL_WEBHOOK,
    REEVE_CHANNEL_COMMAND,
    REEVE_CHANNELS
} reeve_channel;

/* The name of its setting. */
const char *reeve_channel_name(reeve_channel channel);
bool reeve_channel_is_configured(reeve_channel channel, const reeve_config *config);

/*
 * The child, which leads a process group and exits with 0 on success; -1 if there is none.
 * A webhook's child stops waiting for its receiver after `patience`.
 */
pid_t reeve_delivery_start(reeve_channel channel, const reeve_config *config, const json_t *message,
                           reeve_time patience);

/* These take the wait status of a child that failed. */
void reeve_delivery_describe(reeve_channel channel, int status, reeve_error *error);
bool reeve_delivery_may_be_repeated(reeve_channel channel, int status);
