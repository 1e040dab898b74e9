#include "scenes.h"

#include <sodium.h>
#include <stdio.h>

#include "test.h"

virtual_stage *scene_calm(int site)
{
    assert_true(sodium_init() >= 0);
    return stage_create(&virtual_sites[site], (reeve_trainer_options){0}, 7);
}

void scene_pass_time(virtual_stage *stage, reeve_time time)
{
    stage_run_until(stage, stage->now + time);
}

unsigned scene_ask(virtual_stage *stage, virtual_client *client, virtual_purpose purpose,
                   const char *prefix, unsigned count, reeve_time gap)
{
    unsigned reached = 0;
    for (unsigned i = 0; i < count; i++) {
        char target[64];
        snprintf(target, sizeof target, "%s%u", prefix, i);
        reached += stage_send(stage, client, purpose, target).reached_site;
        scene_pass_time(stage, gap);
    }
    return reached;
}

unsigned scene_swarm(virtual_stage *stage, virtual_software software, virtual_purpose purpose,
                     unsigned seconds)
{
    unsigned reached = 0;
    for (unsigned i = 0; i < seconds * 100; i++) {
        virtual_client client = client_create(software, &stage->random);
        char prefix[32];
        snprintf(prefix, sizeof prefix, purpose == PURPOSE_PAGE ? "/page/%u" : "/login?%u", i);
        reached += scene_ask(stage, &client, purpose, prefix, 1, 10);
    }
    return reached;
}

virtual_stage *scene_besieged(virtual_software software, virtual_purpose purpose)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    scene_swarm(stage, software, purpose, 16);
    assert_int_equal(stage_count_alarms(stage), 1);
    return stage;
}

unsigned scene_browse(virtual_stage *stage, virtual_client *client, const char *target)
{
    virtual_reply reply = stage_send(stage, client, PURPOSE_PAGE, target);
    unsigned checks = reply.decision.action == REEVE_ACTION_CHECK;
    if (checks > 0) {
        assert_int_equal(stage_solve(stage, client, reply.decision.token).status, 204);
        reply = stage_send(stage, client, PURPOSE_PAGE, target);
    }
    assert_true(reply.reached_site);
    if (reply.beacon) {
        stage_send(stage, client, PURPOSE_ASSET, REEVE_OWN_PATHS "seen");
    }
    assert_true(stage_send(stage, client, PURPOSE_ASSET, "/static/logo").reached_site);
    return checks;
}

unsigned scene_browse_any(virtual_stage *stage, virtual_client *client, unsigned pages)
{
    char target[32];
    snprintf(target, sizeof target, "/page/%u", reeve_random_below(&stage->random, pages));
    return scene_browse(stage, client, target);
}
