/* The daemon's half of the patrol, with the test in the runner's place and in charge of ticks. */
#include <event2/buffer.h>
#include <event2/event.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/random.h"
#include "patrol/state.h"
#include "schedule/scheduler.h"
#include "scratch_folder.h"
#include "test.h"

enum {
    COMPONENTS = 24,
    BUDGET = 2,
    DEADLINE = 2 * COMPONENTS / BUDGET,
    UNDER_FIRE = 5
};

static reeve_patrol patrol;
static struct event_base *events;
static struct bufferevent *link_ends[2];

static void finish(void)
{
    reeve_error error;
    assert_true(reeve_db_finish(patrol.db, &error));
}

static void adopt(const char *scheduler)
{
    json_t *components = json_array();
    for (int n = 0; n < COMPONENTS; n++) {
        json_array_append_new(components, json_pack("{so sf s[]}", "name", json_sprintf("%02d", n),
                                                    "cost", n < 2 ? 1000.0 : 1.0, "sites"));
    }
    json_t *description = json_pack("{ss si si so}", "scheduler", scheduler, "budget", BUDGET,
                                    "tick", 1000, "components", components);
    reeve_error error;
    reeve_db_begin(patrol.db, REEVE_DB_QUICK);
    assert_true(reeve_members_adopt(&patrol, description, &error));
    finish();
    json_decref(description);
}

static void start(const char *scheduler)
{
    reeve_error error;
    events = event_base_new();
    assert_int_equal(bufferevent_pair_new(events, 0, link_ends), 0);
    bufferevent_enable(link_ends[1], EV_READ);
    patrol = (reeve_patrol){.sites = json_object(), .link = link_ends[0], .has_ticked = true};
    TAILQ_INIT(&patrol.queue);
    patrol.db =
        reeve_ledger_open(".", &(reeve_account){.user = geteuid(), .group = getegid()}, &error);
    adopt(scheduler);
}

/* Like kill -9, it saves nothing. */
static void crash(void)
{
    reeve_scheduler_destroy(patrol.scheduler);
    free(patrol.placed);
    reeve_members_free(&patrol);
    reeve_db_close(patrol.db);
    json_decref(patrol.sites);
    bufferevent_free(link_ends[0]);
    bufferevent_free(link_ends[1]);
    event_base_free(events);
}

/* Answers each probe as clean, and notes its tick. */
static void tick(int now, int probed_at[COMPONENTS])
{
    reeve_db_begin(patrol.db, REEVE_DB_QUICK);
    reeve_pacing_alert(&patrol, patrol.members[UNDER_FIRE]);
    reeve_pacing_tick(&patrol, (uint64_t)now);
    reeve_dispatch_run(&patrol);
    assert_int_equal(patrol.running, BUDGET);
    struct evbuffer *orders = bufferevent_get_input(link_ends[1]);
    for (char *line; (line = evbuffer_readln(orders, NULL, EVBUFFER_EOL_LF)); free(line)) {
        const char *name = line + strlen("probe ");
        probed_at[strtol(name, NULL, 10)] = now;
        json_t *answer =
            json_pack("{ss s{s{ss}}}", "component", name, "probes", "files", "state", "clean");
        reeve_dispatch_take_answer(&patrol, answer);
        json_decref(answer);
    }
    finish();
}

TEST(the_deadline_holds_across_crashes_and_reloads)
{
    const char *schedulers[] = {"default", "round-robin", "cse", "cse-equal", "cse-weak"};
    reeve_random dice = {1};
    int probed_at[COMPONENTS] = {0};
    start("default");
    for (int now = 1; now <= 500; now++) {
        tick(now, probed_at);
        for (int n = 0; n < COMPONENTS; n++) {
            assert_in_range(now - probed_at[n], 0, DEADLINE - 1);
        }
        const char *scheduler = schedulers[now / 100 % REEVE_COUNT(schedulers)];
        uint32_t fate = reeve_random_below(&dice, 20);
        if (fate == 0) {
            crash();
            start(scheduler);
        } else if (fate == 1) {
            adopt(scheduler);
        }
    }
    crash();
}

TEST(what_was_learnt_survives_a_crash)
{
    int probed_at[COMPONENTS];
    start("default");
    reeve_scheduler_fact untaught[REEVE_SCHEDULER_FACTS_MAX];
    size_t count = reeve_scheduler_export(patrol.scheduler, REEVE_SCHEDULER_SHARED, untaught);
    for (int now = 1; now <= 100; now++) {
        tick(now, probed_at);
    }
    const uint32_t subjects[] = {0, COMPONENTS - 1, REEVE_SCHEDULER_SHARED};
    reeve_scheduler_fact before[REEVE_COUNT(subjects)][REEVE_SCHEDULER_FACTS_MAX];
    for (size_t i = 0; i < REEVE_COUNT(subjects); i++) {
        reeve_scheduler_export(patrol.scheduler, subjects[i], before[i]);
    }
    assert_memory_not_equal(untaught, before[2], count * sizeof *untaught);
    crash();
    start("default");
    for (size_t i = 0; i < REEVE_COUNT(subjects); i++) {
        reeve_scheduler_fact after[REEVE_SCHEDULER_FACTS_MAX];
        count = reeve_scheduler_export(patrol.scheduler, subjects[i], after);
        for (size_t j = 0; j < count; j++) {
            if (after[j].value != before[i][j].value) {
                fail_msg("%s was %g and is %g", after[j].name, before[i][j].value, after[j].value);
            }
        }
    }
    crash();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(the_deadline_holds_across_crashes_and_reloads),
        TEST_IN_FOLDER(what_was_learnt_survives_a_crash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
