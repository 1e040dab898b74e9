/* A site under a mix of abuse that a seed makes up. Every answer is held to the promises. */
#pragma once

#include "scenes.h"

enum {
    WORLD_ABUSES_MAX = 3
};

typedef struct {
    virtual_client first; /* a lone abuser, or the pattern of a swarm's members */
    virtual_purpose purpose;
    const char *prefix;
    bool is_swarm, shuffles;
} world_abuse;

typedef struct {
    uint64_t seed;
    virtual_stage *stage;
    world_abuse abuses[WORLD_ABUSES_MAX];
    unsigned abuse_count;
    unsigned sent, refused; /* by anyone */
} world;

/* Calm so far. Free its stage afterwards. */
world world_invent(uint64_t seed);

uint32_t world_pick(world *self, uint32_t choices);

/* Lets the abuse go on for that long. */
void world_run(world *self, reeve_time time);

/* Lets it go on until it has been learnt. */
void world_besiege(world *self);

virtual_reply world_send(world *self, virtual_client *client, virtual_purpose purpose,
                         const char *target);

#define world_expect(self, condition) \
    ((condition) ? (void)0 : world_fail(self, __LINE__, #condition))
void world_fail(const world *self, int line, const char *rule);
