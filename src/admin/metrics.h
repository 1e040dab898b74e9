/* The daemon's status in Prometheus's text format. No label's value comes from a visitor. */
#pragma once

#include <event2/buffer.h>
#include <jansson.h>

void reeve_metrics_write(const json_t *status, struct evbuffer *output);
