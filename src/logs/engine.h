/* Both halves of the live filter in one thread, on a log's clock. */
#pragma once

#include "filter/filter.h"
#include "filter/trainer.h"
#include "logs/exchange.h"

typedef struct {
    reeve_trainer *trainer;
    reeve_filter filter;
    void *filter_memory, *model;
    reeve_time now;
    reeve_time ticked, published;
    unsigned late_lines; /* in a row */
    uint64_t jumps;      /* how often the clock had to be set back */
} reeve_engine;

/* The engine must not be moved afterwards, and the rules' arrays must outlive it. */
void reeve_engine_start(reeve_engine *engine, const reeve_trainer_options *options,
                        const reeve_rules *rules, size_t memory);
void reeve_engine_stop(reeve_engine *engine);

/* Moves the clock to a line's time. It stands still for lines that were written a little late. */
void reeve_engine_follow(reeve_engine *engine, reeve_time time);

void reeve_engine_decide(reeve_engine *engine, const reeve_exchange *exchange,
                         reeve_decision *decision);

void reeve_engine_respond(reeve_engine *engine, const reeve_exchange *exchange,
                          reeve_decision *decision);

/* Has the visits that are still open judged. */
void reeve_engine_finish(reeve_engine *engine);
