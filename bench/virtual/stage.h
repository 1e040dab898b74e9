/* nginx, the daemon and a site, in one process and in virtual time, over the real core. */
#pragma once

#include "filter/answer.h"
#include "filter/trainer.h"
#include "virtual/client.h"
#include "virtual/site.h"

#define STAGE_EPOCH ((reeve_time)1800000000000)

/* A further nginx behind the balancer. Every node's trainer hears the same, so one stands for all.
 */
typedef struct {
    reeve_filter filter;
    void *memory;
} virtual_peer;

typedef struct {
    reeve_time now;
    const virtual_site *site;
    bool daemon_runs, observing;
    reeve_random random;
    reeve_filter filter;
    reeve_trainer *trainer;
    reeve_trainer_options options;
    reeve_time next_tick, published;
    void *memory, *model;
    virtual_peer *peers;
    unsigned peer_count, turn;
} virtual_stage;

/* What a client gets back. */
typedef struct {
    bool reached_site, beacon;
    unsigned status;
    reeve_decision decision;
} virtual_reply;

/* These end the process if memory is short. */
virtual_stage *stage_create(const virtual_site *site, reeve_trainer_options options, uint64_t seed);
void stage_free(virtual_stage *stage);

/* Takes effect at once, as do the rules' arrays, which must outlive the stage. */
void stage_set_rules(virtual_stage *stage, const reeve_rules *rules);

/* Makes it a fleet of that many, once. Requests then go to each node in turn. */
void stage_grow(virtual_stage *stage, unsigned nodes);

/* Starts nginx and the daemon anew, keeping only what the daemon saves. */
void stage_restart(virtual_stage *stage);

void stage_run_until(virtual_stage *stage, reeve_time time);
size_t stage_count_alarms(const virtual_stage *stage);

/* Sends one request now. A client that keeps cookies takes its clearance from the reply. */
virtual_reply stage_send(virtual_stage *stage, virtual_client *client, virtual_purpose purpose,
                         const char *target);

/* The same for any request, and with the response that the site gives if it is reached. */
virtual_reply stage_exchange(virtual_stage *stage, virtual_client *client, reeve_request request,
                             reeve_response response);

/* The two ways through the check in `token`. The proof of work is made trivial first. */
virtual_reply stage_solve(virtual_stage *stage, virtual_client *client, const char *token);
virtual_reply stage_redeem_wait(virtual_stage *stage, virtual_client *client, const char *token);
