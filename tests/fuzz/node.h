/* A worker's filter and the daemon's trainer, fresh for each input. Every answer is checked. */
#pragma once

#include "harness.h"
#include "virtual/stage.h"

typedef enum {
    MODEL_CALM,
    MODEL_RULES, /* one of each of the operator's rules */
    MODEL_BESIEGED,
    MODEL_FLEET, /* besieged, with the rules, as one of three nodes */
    MODEL_CMABFAS,
    MODEL_CLUSTERS,
    MODELS
} fuzz_model;

enum {
    NODE_SIEGE_SECONDS = 14
};

/* Just after the sieges. */
#define NODE_TIME (STAGE_EPOCH + (3 * NODE_SIEGE_SECONDS + 1) * REEVE_SECOND)

typedef struct {
    reeve_filter filter;
    reeve_time now;
    /* The latest that it delivered. */
    reeve_batch reports;
    reeve_echo_batch echoes;
} fuzz_node;

/* The stage that has learnt such a model, which the caller frees. */
virtual_stage *node_stage(fuzz_model which);

/* A model as a trainer published it. Each is learnt when it is first asked for. */
reeve_span node_model(fuzz_model which);

/* The one node, with nothing in its memory. NULL if it refuses the model. */
fuzz_node *node_start(reeve_span model);

/* The one trainer, which has learnt nothing. Every input must ask for the same learner. */
reeve_trainer *node_start_trainer(reeve_trainer_options options);

/* Decides the request, shows the filter the response if it proceeds, and checks the promises. */
reeve_decision node_serve(fuzz_node *node, const reeve_request *request,
                          const reeve_response *response);

/* The same for a client of the virtual wiki. */
reeve_decision node_visit(fuzz_node *node, const virtual_client *client, virtual_purpose purpose,
                          const char *target);

/* Edits its head, or a member of one of its first `count` reports. */
void node_edit_batch(reeve_span *input, reeve_batch *batch, size_t count);

/* What the validity of a batch must ensure, stated anew. */
void node_check_batch(const reeve_batch *batch);

/* A few requests of each purpose from browsers and tools, the same ones each time. */
void node_serve_everyone(fuzz_node *node);
