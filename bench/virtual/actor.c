#include "virtual/actor.h"

#include <stdio.h>

#define PATIENCE (2 * REEVE_MINUTE)

enum {
    ROUND_TRIP_MS = 60,
    SOLVE_MS = 250
};

static virtual_purpose purpose_of(const virtual_actor *actor, const virtual_site *site)
{
    bool logs_in = actor->errand == ERRAND_LOG_IN && actor->asks_made == 1;
    if (logs_in || actor->errand == ERRAND_GUESSES) {
        return site->single_page ? PURPOSE_JSON_WRITE : PURPOSE_FORM;
    }
    return actor->errand == ERRAND_API ? PURPOSE_DATA : PURPOSE_PAGE;
}

static void choose_target(virtual_actor *actor, virtual_stage *stage)
{
    static const char *const prefixes[] = {[ERRAND_PAGES] = "/page/",
                                           [ERRAND_API] = "/api/",
                                           [ERRAND_PROBES] = "/backup",
                                           [ERRAND_LOG_IN] = "/page/",
                                           [ERRAND_CLONE] = "/git/"};
    unsigned number = reeve_random_below(&stage->random, actor->popular_pages ? actor->popular_pages
                                                                              : stage->site->pages);
    if (purpose_of(actor, stage->site) >= PURPOSE_FORM) {
        snprintf(actor->target, sizeof actor->target, "/login%s",
                 actor->errand == ERRAND_LOG_IN ? "?right" : "");
    } else if (actor->errand == ERRAND_FEED) {
        snprintf(actor->target, sizeof actor->target, "/feed.xml");
    } else {
        snprintf(actor->target, sizeof actor->target,
                 actor->errand == ERRAND_PROBES ? "%s%x" : "%s%u", prefixes[actor->errand], number);
    }
}

static virtual_reply send(virtual_actor *actor, virtual_stage *stage, virtual_purpose purpose,
                          const char *target)
{
    virtual_reply reply = stage_send(stage, &actor->client, purpose, target);
    actor->requests++;
    actor->reached += reply.reached_site;
    return reply;
}

static bool go_to(virtual_actor *actor, virtual_step step, reeve_time when)
{
    actor->step = step;
    actor->next = when;
    return true;
}

static reeve_time arrival(const virtual_stage *stage, const virtual_reply *reply)
{
    return stage->now + reply->decision.delay + ROUND_TRIP_MS;
}

static bool finish_ask(virtual_actor *actor, virtual_stage *stage)
{
    actor->asking_since = 0;
    actor->asks_made++;
    double spread = 0.5 + reeve_random_unit(&stage->random);
    go_to(actor, STEP_ASK, stage->now + 1 + (reeve_time)(spread * (double)actor->pause));
    return --actor->asks_left > 0;
}

static bool give_up(virtual_actor *actor, virtual_stage *stage)
{
    actor->failures++;
    return finish_ask(actor, stage);
}

static bool retry(virtual_actor *actor, virtual_stage *stage, virtual_step step,
                  const virtual_reply *reply)
{
    reeve_time when = stage->now + reply->decision.retry_seconds * REEVE_SECOND + ROUND_TRIP_MS;
    bool patient = (actor->abilities & ABLE_RETRY) && when - actor->asking_since < PATIENCE;
    return patient ? go_to(actor, step, when) : give_up(actor, stage);
}

static bool meet_refusal(virtual_actor *actor, virtual_stage *stage, const virtual_reply *reply)
{
    if (reply->decision.action == REEVE_ACTION_RESEND) {
        return actor->abilities & ABLE_RESEND ? go_to(actor, STEP_ASK, arrival(stage, reply))
                                              : give_up(actor, stage);
    }
    if (reply->decision.action != REEVE_ACTION_CHECK) {
        actor->refusals++;
        return retry(actor, stage, STEP_ASK, reply);
    }
    actor->checks++;
    memcpy(actor->token, reply->decision.token, sizeof actor->token);
    if (stage->now - actor->asking_since > PATIENCE ||
        !(actor->abilities & (ABLE_SOLVE | ABLE_WAIT))) {
        return give_up(actor, stage);
    }
    if ((actor->abilities & ABLE_SOLVE) && (actor->abilities & ABLE_ASSETS)) {
        stage_send(stage, &actor->client, PURPOSE_ASSET, REEVE_OWN_PATHS "check.js");
    }
    return actor->abilities & ABLE_SOLVE
               ? go_to(actor, STEP_SOLVE, stage->now + SOLVE_MS)
               : go_to(actor, STEP_WAIT, stage->now + REEVE_WAIT_SECONDS * REEVE_SECOND);
}

static bool ask(virtual_actor *actor, virtual_stage *stage)
{
    if (actor->asking_since == 0) {
        actor->asking_since = stage->now;
        choose_target(actor, stage);
    }
    virtual_purpose purpose = purpose_of(actor, stage->site);
    virtual_reply reply = send(actor, stage, purpose, actor->target);
    if (!reply.reached_site) {
        return meet_refusal(actor, stage, &reply);
    }
    actor->longest_wait = REEVE_MAX(actor->longest_wait, stage->now - actor->asking_since);
    actor->beacon_offered = reply.beacon;
    bool renders = purpose == PURPOSE_PAGE && reply.status == 200 &&
                   (actor->abilities & (ABLE_ASSETS | ABLE_BEACON));
    return renders ? go_to(actor, STEP_FOLLOW_UP, arrival(stage, &reply))
                   : finish_ask(actor, stage);
}

static bool follow_up(virtual_actor *actor, virtual_stage *stage)
{
    if (actor->beacon_offered && (actor->abilities & ABLE_BEACON)) {
        stage_send(stage, &actor->client, PURPOSE_ASSET, REEVE_OWN_PATHS "seen");
    }
    /* After the first page, a browser has all but one of the assets in its cache. */
    unsigned assets =
        actor->asks_made == 0 ? stage->site->assets : REEVE_MIN(stage->site->assets, 1);
    for (unsigned i = 0; i < assets + stage->site->api_calls && (actor->abilities & ABLE_ASSETS);
         i++) {
        char target[80];
        snprintf(target, sizeof target, "/%s/%u%s", i < assets ? "static" : "api", i,
                 actor->target);
        actor->failures +=
            !send(actor, stage, i < assets ? PURPOSE_ASSET : PURPOSE_DATA, target).reached_site;
    }
    actor->client.follows_link = actor->abilities & ABLE_BEACON;
    return finish_ask(actor, stage);
}

bool actor_act(virtual_actor *actor, virtual_stage *stage)
{
    if (actor->step == STEP_ASK) {
        return ask(actor, stage);
    }
    if (actor->step == STEP_FOLLOW_UP) {
        return follow_up(actor, stage);
    }
    virtual_reply reply = actor->step == STEP_SOLVE
                              ? stage_solve(stage, &actor->client, actor->token)
                              : stage_redeem_wait(stage, &actor->client, actor->token);
    return reply.status == 429 ? retry(actor, stage, actor->step, &reply)
                               : go_to(actor, STEP_ASK, arrival(stage, &reply));
}
