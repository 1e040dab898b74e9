#include "world.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>

#include "answers.h"
#include "test.h"

#define REQUEST_GAP ((reeve_time)25)
#define TIME_TO_LEARN (22 * REEVE_SECOND)

void world_fail(const world *self, int line, const char *rule)
{
    fail_msg("seed %" PRIu64 ", line %d: %s", self->seed, line, rule);
}

uint32_t world_pick(world *self, uint32_t choices)
{
    return reeve_random_below(&self->stage->random, choices);
}

static world_abuse invent_abuse(world *self, bool is_swarm)
{
    static const struct {
        virtual_purpose purpose;
        const char *prefix;
    } errands[] = {{PURPOSE_PAGE, "/page/"},  {PURPOSE_PAGE, "/page/"},
                   {PURPOSE_PAGE, "/backup"}, {PURPOSE_FORM, "/login?"},
                   {PURPOSE_DATA, "/api/"},   {PURPOSE_JSON_WRITE, "/login?"}};
    unsigned errand = world_pick(self, REEVE_COUNT(errands));
    return (world_abuse){client_create(world_pick(self, SOFTWARE_KINDS), &self->stage->random),
                         errands[errand].purpose, errands[errand].prefix, is_swarm,
                         is_swarm && world_pick(self, 4) == 0};
}

world world_invent(uint64_t seed)
{
    assert_true(sodium_init() >= 0);
    world self = {.seed = seed, .abuse_count = WORLD_ABUSES_MAX};
    self.stage = stage_create(&virtual_sites[seed % SITES], (reeve_trainer_options){0}, seed);
    if (seed % 4 == 3) {
        stage_grow(self.stage, 3);
    }
    for (unsigned i = 0; i < self.abuse_count; i++) {
        self.abuses[i] = invent_abuse(&self, i > 0);
    }
    return self;
}

virtual_reply world_send(world *self, virtual_client *client, virtual_purpose purpose,
                         const char *target)
{
    const virtual_client before = *client;
    virtual_reply reply = stage_send(self->stage, client, purpose, target);
    reeve_header headers[CLIENT_HEADERS_MAX];
    reeve_request request = client_request(&before, purpose, target, headers);
    const char *broken = answer_breaks_promise(&self->stage->filter, &request, &reply.decision);
    if (broken) {
        world_fail(self, __LINE__, broken);
    }
    self->sent++;
    self->refused += !reply.reached_site;
    return reply;
}

static void abuse_once(world *self, world_abuse *abuse)
{
    virtual_client member = client_create(abuse->first.software, &self->stage->random);
    member.shuffle = abuse->shuffles ? reeve_random_next(&self->stage->random) : 0;
    char target[32];
    snprintf(target, sizeof target, "%s%u", abuse->prefix, self->sent);
    world_send(self, abuse->is_swarm ? &member : &abuse->first, abuse->purpose, target);
}

void world_run(world *self, reeve_time time)
{
    for (reeve_time passed = 0; passed < time; passed += REQUEST_GAP) {
        for (unsigned i = 0; i < self->abuse_count; i++) {
            abuse_once(self, &self->abuses[i]);
        }
        scene_pass_time(self->stage, REQUEST_GAP);
    }
}

void world_besiege(world *self)
{
    world_run(self, TIME_TO_LEARN);
}
