/*
 * The filter's promises, each in many worlds that a seed makes up. Bounded memory is in
 * overflow_test.c, and the patrol's promises are in deadline_test.c. An argument gives the number
 * of worlds.
 */
#include <stdio.h>
#include <stdlib.h>

#include "test.h"
#include "world.h"

#define CHECK_TIME_MAX (10 * REEVE_SECOND)
#define SECRET "hunter2"

static unsigned world_count = 12;

/* Runs the story in each world. It returns how often what it is about came up. */
static void in_every_world(unsigned (*story)(world *here))
{
    unsigned occasions = 0;
    for (uint64_t seed = 1; seed <= world_count; seed++) {
        world here = world_invent(seed);
        occasions += story(&here);
        stage_free(here.stage);
    }
    assert_true(occasions >= world_count / 4);
}

/* A browser like one of the abusers', and sometimes the lone abuser's very address and agent. */
static virtual_client invent_person(world *here)
{
    const world_abuse *abuse = &here->abuses[world_pick(here, here->abuse_count)];
    bool is_twin = abuse->first.software <= SOFTWARE_SAFARI;
    virtual_client person =
        client_create(is_twin ? abuse->first.software : world_pick(here, SOFTWARE_SAFARI + 1),
                      &here->stage->random);
    if (!abuse->is_swarm) {
        person = is_twin ? abuse->first : person;
        person.address = abuse->first.address;
    }
    person.keeps_cookies = world_pick(here, 4) > 0;
    return person;
}

/* Does what the page, its script or the redirect has the browser do. */
static void follow(world *here, virtual_client *person, bool runs_scripts, virtual_reply reply)
{
    if (reply.decision.action == REEVE_ACTION_LATER) {
        world_run(here, reply.decision.retry_seconds * REEVE_SECOND);
    } else if (reply.decision.action != REEVE_ACTION_CHECK) {
        world_expect(here, reply.status == 307);
    } else if (runs_scripts) {
        world_expect(here, stage_solve(here->stage, person, reply.decision.token).status == 204);
    } else {
        world_run(here, REEVE_WAIT_SECONDS * REEVE_SECOND);
        world_expect(here,
                     stage_redeem_wait(here->stage, person, reply.decision.token).status == 303);
    }
    /* Other nodes hear of it while the answer is held back. */
    scene_pass_time(here->stage, REEVE_ECHO_DELAY);
}

/* Returns how many refusals were on the way. */
static unsigned get_through(world *here, virtual_client *person, virtual_purpose purpose,
                            const char *target)
{
    bool runs_scripts = world_pick(here, 3) > 0;
    reeve_time started = here->stage->now;
    unsigned refusals = 0;
    for (virtual_reply reply; !(reply = world_send(here, person, purpose, target)).reached_site;
         refusals++) {
        follow(here, person, runs_scripts, reply);
        world_expect(here, here->stage->now - started <= CHECK_TIME_MAX);
    }
    return refusals;
}

static unsigned people_read(world *here)
{
    unsigned refusals = 0;
    world_besiege(here);
    for (int i = 0; i < 3; i++) {
        virtual_client person = invent_person(here);
        refusals += get_through(here, &person, PURPOSE_PAGE, "/page/1");
        world_run(here, REEVE_SECOND);
        /* Without cookies, nothing tells the abuser's twin from the abuser. */
        bool is_mistaken =
            !person.keeps_cookies &&
            memcmp(&person.address, &here->abuses[0].first.address, sizeof person.address) == 0;
        world_expect(here, world_send(here, &person, PURPOSE_ASSET, "/static/a").reached_site ||
                               is_mistaken);
    }
    return refusals;
}

TEST(no_person_is_locked_out)
{
    in_every_world(people_read);
}

static unsigned people_write(world *here)
{
    unsigned refusals = 0;
    here->abuses[1].purpose = PURPOSE_FORM;
    here->abuses[1].prefix = "/login?";
    world_besiege(here);
    for (int i = 0; i < 3; i++) {
        virtual_client person = invent_person(here);
        refusals += get_through(here, &person, PURPOSE_FORM, "/login?right");
    }
    return refusals;
}

TEST(a_form_is_kept_in_the_browser_until_it_arrives)
{
    in_every_world(people_write);
}

static unsigned tools_work(world *here)
{
    virtual_client regulars[SOFTWARE_KINDS];
    for (virtual_software tool = SOFTWARE_LIBRARY; tool < SOFTWARE_KINDS; tool++) {
        regulars[tool] = client_create(tool, &here->stage->random);
        scene_ask(here->stage, &regulars[tool], PURPOSE_DATA, "/api/", 3, 2 * REEVE_SECOND);
    }
    world_besiege(here);
    unsigned told_to_wait = 0;
    for (int i = 0; i < 40; i++) {
        virtual_software tool = SOFTWARE_LIBRARY + i % (SOFTWARE_KINDS - SOFTWARE_LIBRARY);
        world_expect(here, world_send(here, &regulars[tool], PURPOSE_DATA, "/api/1").reached_site);
        virtual_client newcomer = client_create(tool, &here->stage->random);
        virtual_reply reply = world_send(here, &newcomer, PURPOSE_PAGE, "/page/1");
        world_expect(here, reply.reached_site || reply.status == 429);
        told_to_wait += !reply.reached_site;
        world_run(here, 100);
    }
    return told_to_wait;
}

TEST(a_tool_with_a_record_keeps_working_and_a_new_one_is_at_worst_told_to_wait)
{
    in_every_world(tools_work);
}

static unsigned twins_ask(world *here)
{
    unsigned restricted = 0;
    for (int i = 0; i < 60; i++) {
        const world_abuse *abuse = &here->abuses[i % here->abuse_count];
        virtual_client twin = abuse->first;
        twin.address = client_create(twin.software, &here->stage->random).address;
        for (int j = 0; j < 3; j++) {
            const char *target = abuse->purpose == PURPOSE_PAGE ? "/page/1" : "/login?right";
            reeve_policy policy =
                world_send(here, &twin, abuse->purpose, target).decision.id.policy;
            world_expect(here, policy != REEVE_POLICY_BLOCK);
            restricted += policy != REEVE_POLICY_PASS;
        }
        world_run(here, REEVE_SECOND / 2);
    }
    return restricted;
}

TEST(resemblance_alone_never_blocks)
{
    in_every_world(twins_ask);
}

/* world_send checks each answer. */
static unsigned anyone_asks_for_anything(world *here)
{
    static const char *const targets[] = {"/page/1", "/page/\"><i>?'", "//host/x", "/\\host",
                                          "/login",  "/api/\r\n",      "/static/a"};
    world_besiege(here);
    here->refused = 0;
    for (int i = 0; i < 300; i++) {
        virtual_client client =
            client_create(world_pick(here, SOFTWARE_KINDS), &here->stage->random);
        client.address = i % 2 ? here->abuses[0].first.address : client.address;
        world_send(here, &client, world_pick(here, PURPOSE_FOREIGN_IMAGE + 1),
                   targets[world_pick(here, REEVE_COUNT(targets))]);
    }
    return here->refused;
}

TEST(a_refusal_looks_like_one)
{
    in_every_world(anyone_asks_for_anything);
}

static unsigned daemon_dies(world *here)
{
    world_run(here, world_pick(here, 30) * REEVE_SECOND);
    unsigned alarms = (unsigned)stage_count_alarms(here->stage);
    here->stage->daemon_runs = false;
    scene_pass_time(here->stage, REEVE_MODEL_LIFETIME + REEVE_SECOND);
    here->abuses[0] = here->abuses[--here->abuse_count];
    here->refused = 0;
    world_run(here, 2 * REEVE_SECOND);
    world_expect(here, here->refused == 0);
    virtual_client scanner = client_create(world_pick(here, SOFTWARE_KINDS), &here->stage->random);
    world_expect(here, scene_ask(here->stage, &scanner, PURPOSE_PAGE, "/backup", 600, 10) < 200);
    return alarms;
}

TEST(long_after_the_daemon_died_only_own_conduct_restricts)
{
    in_every_world(daemon_dies);
}

static bool holds_secret(const void *bytes, size_t size)
{
    return memmem(bytes, size, SECRET, strlen(SECRET)) != NULL;
}

static unsigned secrets_are_sent(world *here)
{
    virtual_stage *stage = here->stage;
    for (int i = 0; i < 100; i++) {
        virtual_client client = client_create(world_pick(here, SOFTWARE_KINDS), &stage->random);
        client.credentials = "Bearer " SECRET;
        snprintf(client.cookie, sizeof client.cookie, "session=" SECRET);
        world_send(here, &client, world_pick(here, PURPOSE_FOREIGN_IMAGE + 1), "/login?" SECRET);
        world_expect(here, !holds_secret(&stage->filter.batch, sizeof stage->filter.batch));
        world_expect(here, !holds_secret(&stage->filter.echoes, sizeof stage->filter.echoes));
        world_run(here, 100);
    }
    world_expect(here, !holds_secret(stage->trainer, reeve_trainer_size(&stage->options)));
    /* The search can find what is kept. */
    return memmem(stage->trainer, reeve_trainer_size(&stage->options), "/login", 6) != NULL;
}

TEST(no_query_cookie_or_credential_leaves_nginx)
{
    in_every_world(secrets_are_sent);
}

int main(int count, char **arguments)
{
    world_count = count > 1 ? (unsigned)strtoul(arguments[1], NULL, 10) : world_count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_person_is_locked_out),
        cmocka_unit_test(a_form_is_kept_in_the_browser_until_it_arrives),
        cmocka_unit_test(a_tool_with_a_record_keeps_working_and_a_new_one_is_at_worst_told_to_wait),
        cmocka_unit_test(resemblance_alone_never_blocks),
        cmocka_unit_test(a_refusal_looks_like_one),
        cmocka_unit_test(long_after_the_daemon_died_only_own_conduct_restricts),
        cmocka_unit_test(no_query_cookie_or_credential_leaves_nginx),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
