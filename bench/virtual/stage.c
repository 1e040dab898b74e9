#include "virtual/stage.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    TICK_MS = 250, /* the slowest of the workers' and the daemon's timers */
    PUBLISH_GAP_MS = 750,
    MEMORY_BYTES = 8 << 20
};

static void *zeroed(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory) {
        abort();
    }
    return memory;
}

static bool deliver(const reeve_batch *batch, void *user)
{
    virtual_stage *stage = user;
    if (stage->daemon_runs) {
        reeve_trainer_absorb(stage->trainer, batch, stage->now);
    }
    return stage->daemon_runs;
}

static reeve_filter *node_filter(virtual_stage *stage, unsigned node)
{
    return node == 0 ? &stage->filter : &stage->peers[node - 1].filter;
}

static void deliver_echoes(const reeve_echo_batch *batch, void *user)
{
    virtual_stage *stage = user;
    for (unsigned node = 0; node <= stage->peer_count && stage->daemon_runs; node++) {
        reeve_filter *filter = node_filter(stage, node);
        for (uint32_t i = 0; i < batch->count && batch != &filter->echoes; i++) {
            reeve_echo echo = batch->echoes[i];
            echo.heard = reeve_second_of(stage->now);
            reeve_filter_hear(filter, &echo, stage->now);
        }
    }
}

static void publish(virtual_stage *stage)
{
    size_t size = reeve_trainer_publish(stage->trainer, stage->now, stage->model);
    stage->published = stage->now;
    for (unsigned node = 0; node <= stage->peer_count; node++) {
        if (!reeve_filter_take_model(node_filter(stage, node), (reeve_span){stage->model, size})) {
            abort();
        }
        node_filter(stage, node)->model.fleet.rank = node;
    }
}

void stage_set_rules(virtual_stage *stage, const reeve_rules *rules)
{
    reeve_trainer_set_rules(stage->trainer, rules);
    free(stage->model);
    stage->model = zeroed(reeve_trainer_model_capacity(stage->trainer));
    publish(stage);
}

static void *start_filter(virtual_stage *stage, reeve_filter *filter)
{
    void *memory = zeroed(MEMORY_BYTES);
    reeve_filter_prepare(memory, &stage->options.secret);
    reeve_filter_init(filter, memory, MEMORY_BYTES, reeve_random_next(&stage->random));
    filter->deliver = deliver;
    filter->deliver_echoes = deliver_echoes;
    filter->user = stage;
    return memory;
}

static void start(virtual_stage *stage)
{
    stage->trainer =
        reeve_trainer_init(zeroed(reeve_trainer_size(&stage->options)), &stage->options);
    stage->memory = start_filter(stage, &stage->filter);
}

virtual_stage *stage_create(const virtual_site *site, reeve_trainer_options options, uint64_t seed)
{
    virtual_stage *stage = zeroed(sizeof *stage);
    stage->now = stage->next_tick = STAGE_EPOCH;
    stage->site = site;
    stage->daemon_runs = true;
    stage->random.state = reeve_hash_mix(seed, 1);
    stage->options = options;
    memcpy(stage->options.secret.bytes, &seed, sizeof seed);
    start(stage);
    stage_set_rules(stage, &REEVE_RULES_DEFAULT);
    return stage;
}

void stage_grow(virtual_stage *stage, unsigned nodes)
{
    stage->peers = zeroed((nodes - 1) * sizeof *stage->peers);
    for (; stage->peer_count < nodes - 1; stage->peer_count++) {
        virtual_peer *peer = &stage->peers[stage->peer_count];
        peer->memory = start_filter(stage, &peer->filter);
    }
    reeve_trainer_set_fleet(stage->trainer, &(reeve_fleet_terms){.nodes = nodes});
    publish(stage);
}

void stage_restart(virtual_stage *stage)
{
    reeve_trainer *earlier = stage->trainer;
    free(stage->memory);
    start(stage);
    if (!reeve_trainer_restore(stage->trainer, reeve_trainer_save(earlier, stage->now),
                               stage->now)) {
        abort();
    }
    free(earlier);
    publish(stage);
}

void stage_free(virtual_stage *stage)
{
    for (unsigned i = 0; i < stage->peer_count; i++) {
        free(stage->peers[i].memory);
    }
    free(stage->peers);
    free(stage->trainer);
    free(stage->memory);
    free(stage->model);
    free(stage);
}

void stage_run_until(virtual_stage *stage, reeve_time time)
{
    for (; stage->next_tick <= time; stage->next_tick += TICK_MS) {
        stage->now = stage->next_tick;
        for (unsigned node = 0; node <= stage->peer_count; node++) {
            reeve_filter_flush(node_filter(stage, node));
        }
        if (!stage->daemon_runs) {
            continue;
        }
        reeve_trainer_advance(stage->trainer, stage->now);
        if (stage->now - stage->published >= PUBLISH_GAP_MS &&
            reeve_trainer_should_publish(stage->trainer, stage->now)) {
            publish(stage);
        }
    }
    stage->now = time;
}

size_t stage_count_alarms(const virtual_stage *stage)
{
    reeve_alarm alarms[16];
    return reeve_trainer_alarms(stage->trainer, stage->now, alarms, REEVE_COUNT(alarms));
}

static void take_answer(virtual_stage *stage, virtual_client *client, const reeve_request *request,
                        virtual_reply *reply)
{
    char buffer[4096];
    reeve_answer answer;
    reeve_answer_build(&stage->filter, request, &reply->decision, buffer, sizeof buffer, &answer);
    reply->status = answer.status;
    for (size_t i = 0; i < answer.header_count && client->keeps_cookies; i++) {
        if (reeve_span_equals(answer.headers[i].name, REEVE_SPAN("Set-Cookie"))) {
            reeve_span_copy(reeve_span_cut(&answer.headers[i].value, ';'), client->cookie,
                            sizeof client->cookie);
        }
    }
}

virtual_reply stage_exchange(virtual_stage *stage, virtual_client *client, reeve_request request,
                             reeve_response response)
{
    request.observe = stage->observing;
    virtual_reply reply = {0};
    reeve_filter *filter = node_filter(stage, stage->turn++ % (stage->peer_count + 1));
    reeve_filter_decide(filter, &request, stage->now, &reply.decision);
    if (reply.decision.action != REEVE_ACTION_PROCEED) {
        take_answer(stage, client, &request, &reply);
        return reply;
    }
    reply.reached_site = true;
    reply.status = response.status;
    reply.beacon =
        reeve_filter_see_response(filter, &request, &reply.decision, &response, stage->now);
    return reply;
}

virtual_reply stage_send(virtual_stage *stage, virtual_client *client, virtual_purpose purpose,
                         const char *target)
{
    reeve_header headers[CLIENT_HEADERS_MAX];
    reeve_request request = client_request(client, purpose, target, headers);
    return stage_exchange(stage, client, request, site_answer(stage->site, &request));
}

virtual_reply stage_solve(virtual_stage *stage, virtual_client *client, const char *token)
{
    const reeve_keys *keys = &stage->filter.model.keys;
    reeve_signer signer = {&keys->signing, reeve_site_key(&keys->tables, SITE_NAME), NULL};
    reeve_challenge challenge;
    char easy[REEVE_TOKEN_SIZE] = "";
    char nonce[16] = "0";
    if (reeve_challenge_open(signer, reeve_span_of(token), stage->now, &challenge)) {
        challenge.bits = 1;
        reeve_challenge_seal(signer, &challenge, easy);
    }
    for (int i = 1; !reeve_challenge_is_solved(reeve_span_of(easy), reeve_span_of(nonce), 1); i++) {
        snprintf(nonce, sizeof nonce, "%d", i);
    }
    char target[160];
    snprintf(target, sizeof target, REEVE_OWN_PATHS "solve?token=%s&nonce=%s", easy, nonce);
    return stage_send(stage, client, PURPOSE_DATA, target);
}

virtual_reply stage_redeem_wait(virtual_stage *stage, virtual_client *client, const char *token)
{
    char target[160];
    snprintf(target, sizeof target, REEVE_OWN_PATHS "wait?token=%s&to=/", token);
    return stage_send(stage, client, PURPOSE_PAGE, target);
}
