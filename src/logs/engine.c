#include "logs/engine.h"

#include <stdlib.h>

#include "filter/episodes.h"
#include "logs/huge.h"

#define TICK (REEVE_SECOND / 2)
#define PUBLISH_INTERVAL (2 * REEVE_SECOND)

/* Apache logs when a request began, but writes the line when it ends. */
#define LATENESS_MAX (5 * REEVE_MINUTE)

enum {
    LATE_LINES_MAX = 4, /* more in a row mean that an older log has begun */
    SEED = 1
};

static bool deliver(const reeve_batch *batch, void *user)
{
    reeve_engine *engine = user;
    reeve_trainer_absorb(engine->trainer, batch, engine->now);
    return true;
}

static void publish(reeve_engine *engine)
{
    size_t size = reeve_trainer_publish(engine->trainer, engine->now, engine->model);
    if (!reeve_filter_take_model(&engine->filter, (reeve_span){engine->model, size})) {
        abort();
    }
    engine->published = engine->now;
}

void reeve_engine_start(reeve_engine *engine, const reeve_trainer_options *options,
                        const reeve_rules *rules, size_t memory)
{
    *engine = (reeve_engine){
        .trainer = reeve_trainer_init(reeve_allocate_huge(reeve_trainer_size(options)), options),
        .filter_memory = reeve_allocate_huge(memory),
    };
    reeve_rules without_beacon = *rules;
    without_beacon.settings.beacon = 0;
    reeve_trainer_set_rules(engine->trainer, &without_beacon);
    engine->model = reeve_allocate_huge(reeve_trainer_model_capacity(engine->trainer));
    reeve_filter_prepare(engine->filter_memory, &options->secret);
    reeve_filter_init(&engine->filter, engine->filter_memory, memory, SEED);
    engine->filter.deliver = deliver;
    engine->filter.user = engine;
    publish(engine);
}

void reeve_engine_stop(reeve_engine *engine)
{
    free(engine->trainer);
    free(engine->filter_memory);
    free(engine->model);
}

/* The daemon would have gone on judging, and ending alarms, while the log was silent. */
static void tick(reeve_engine *engine, reeve_time time)
{
    reeve_filter_flush(&engine->filter);
    for (reeve_time pause = REEVE_EPISODE_LENGTH; pause < REEVE_HOUR && engine->now + pause < time;
         pause *= 2) {
        reeve_trainer_advance(engine->trainer, engine->now + pause);
    }
    engine->now = engine->ticked = time;
    reeve_trainer_advance(engine->trainer, time);
    if (llabs(time - engine->published) >= PUBLISH_INTERVAL &&
        reeve_trainer_should_publish(engine->trainer, time)) {
        engine->published = time;
        engine->filter.learner = reeve_trainer_lend(engine->trainer, time, &engine->filter.model);
    }
}

void reeve_engine_follow(reeve_engine *engine, reeve_time time)
{
    engine->late_lines = time < engine->now - LATENESS_MAX ? engine->late_lines + 1 : 0;
    if (engine->late_lines > LATE_LINES_MAX) {
        engine->late_lines = 0;
        engine->jumps++;
        tick(engine, time);
    } else if (time >= engine->ticked + TICK) {
        tick(engine, time);
    } else {
        engine->now = REEVE_MAX(engine->now, time);
    }
}

/* Where a log hides what would tell a person from a script, nobody fails for lack of it. */
static void give_benefit_of_doubt(reeve_engine *engine, const reeve_exchange *exchange,
                                  reeve_decision *decision)
{
    if (!exchange->shows_assets && decision->id.reason == REEVE_REASON_SAMPLED) {
        reeve_visit *visit = reeve_table_find(&engine->filter.visits, decision->visit_key);
        reeve_visit_count(visit, REEVE_SIGN_CHECKS, 1);
        reeve_visit_count(visit, REEVE_SIGN_SOLVED, 1);
        decision->withheld = false;
    }
    if (!exchange->shows_agent && decision->id.reason == REEVE_REASON_CALM) {
        decision->id.reason = REEVE_REASON_DIFFERS;
    }
}

void reeve_engine_decide(reeve_engine *engine, const reeve_exchange *exchange,
                         reeve_decision *decision)
{
    /* Without agents all clients look alike, so only their own conduct can count. */
    reeve_model *model = &engine->filter.model;
    size_t cohort_count = model->cohort_count;
    model->cohort_count = exchange->shows_agent ? cohort_count : 0;
    reeve_filter_decide(&engine->filter, &exchange->request, engine->now, decision);
    model->cohort_count = cohort_count;
    give_benefit_of_doubt(engine, exchange, decision);
}

void reeve_engine_respond(reeve_engine *engine, const reeve_exchange *exchange,
                          reeve_decision *decision)
{
    if (exchange->telling && decision->action == REEVE_ACTION_PROCEED) {
        reeve_filter_see_response(&engine->filter, &exchange->request, decision,
                                  &exchange->response, engine->now);
    }
}

void reeve_engine_finish(reeve_engine *engine)
{
    tick(engine, engine->now + REEVE_EPISODE_LENGTH);
}
