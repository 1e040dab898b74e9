/* The JSON endpoints under /api/, for a caller that has shown the token. */
#pragma once

#include <event2/http.h>

#include "admin/server.h"

typedef struct {
    const reeve_admin_options *daemon;
    const char *name; /* what follows /api/ */
    bool is_post;
    const struct evkeyvalq *query;
    reeve_span body;
} reeve_api_call;

/* Returns the HTTP status. On failure the answer is {"error": text}. */
int reeve_api_answer(const reeve_api_call *call, json_t **answer);
