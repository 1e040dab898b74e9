/*
 * Several nodes that learn as one through Redis, as the daemon sees them. Nothing here waits for
 * Redis. Every function but the first does nothing for a NULL fleet.
 */
#pragma once

#include "daemon/home.h"
#include "daemon/link.h"
#include "daemon/trouble.h"
#include "filter/echo.h"
#include "filter/trainer.h"
#include "patrol/patrol.h"

typedef struct reeve_fleet reeve_fleet;

/* Borrowed until the fleet is closed. */
typedef struct {
    const reeve_config *config;
    struct event_base *events;
    const reeve_home *home;
    const reeve_link *link;
    reeve_troubles *troubles;
    reeve_trainer *trainer;
    reeve_patrol *patrol;
    reeve_secret secret;
    void (*take_reports)(const reeve_batch *batch, void *user); /* another node's */
    void (*start_over)(const reeve_secret *secret, void *user); /* the trainer, in its place */
    void (*on_change)(void *user); /* of the orders in the store, or of all that was learnt */
    void *user;
} reeve_fleet_host;

/* It joins in the background. NULL if the config names no Redis. */
reeve_fleet *reeve_fleet_open(const reeve_fleet_host *host);

/* Takes a new password for the next log-in. The config is borrowed until the next call. */
void reeve_fleet_configure(reeve_fleet *fleet, const reeve_config *config);

/* These take the valid batches of this node's workers. */
void reeve_fleet_share_reports(reeve_fleet *fleet, const reeve_batch *batch);
void reeve_fleet_share_echoes(reeve_fleet *fleet, const reeve_echo_batch *batch);

/* Whether it is this node that tells of what all nodes see. True for a NULL fleet, or one cut off.
 */
bool reeve_fleet_speaks(const reeve_fleet *fleet);

/* Adds `fleet`, and extends `warnings`. */
void reeve_fleet_add_status(const reeve_fleet *fleet, json_t *status);

/* Call it before the event base is freed. */
void reeve_fleet_close(reeve_fleet *fleet);
