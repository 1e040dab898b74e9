/* One nginx worker's filter, fresh for each input, which checks every answer that it gives. */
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

typedef struct {
    reeve_filter filter;
    reeve_time now;
    /* The latest that it delivered. */
    reeve_batch reports;
    reeve_echo_batch echoes;
} fuzz_node;

/* A model as a trainer published it. Each is learnt when it is first asked for. */
reeve_span node_model(fuzz_model which);

/* The one node, with nothing in its memory. NULL if it refuses the model. */
fuzz_node *node_start(reeve_span model);

/* Decides the request, shows the filter the response if it proceeds, and checks the promises. */
reeve_decision node_serve(fuzz_node *node, const reeve_request *request,
                          const reeve_response *response);

/* The same for a client of the virtual wiki. */
reeve_decision node_visit(fuzz_node *node, const virtual_client *client, virtual_purpose purpose,
                          const char *target);

/* A few requests of each purpose from browsers and tools, the same ones each time. */
void node_serve_everyone(fuzz_node *node);
