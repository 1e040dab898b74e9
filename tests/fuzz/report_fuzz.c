/*
 * A worker's datagram of reports, from the socket to the next model. The input edits a genuine one
 * and says how often it comes, from how many addresses, and how far apart.
 */
#include <math.h>
#include <stdlib.h>

#include "node.h"
#include "store/outcome_json.h"

enum {
    ROUNDS_MAX = 24,
    OUTCOMES_SHOWN = 4 /* for each input, as JSON is slow */
};

static reeve_batch genuine;

void fuzz_prepare(void)
{
    fuzz_node *node = node_start(node_model(MODEL_BESIEGED));
    node_serve_everyone(node);
    genuine = node->reports;
    EXPECT(genuine.report_count > 4);
}

static void check_outcome(const reeve_outcome *outcome, void *user)
{
    EXPECT(outcome->unwanted >= 0 && outcome->unwanted <= 1);
    EXPECT(reeve_context_is_valid(&outcome->report.context));
    if ((*(unsigned *)user)++ < OUTCOMES_SHOWN) {
        json_t *json = reeve_outcome_json(outcome, &REEVE_RULES_DEFAULT.settings);
        EXPECT(json_is_string(json_object_get(json, "agent")));
        json_decref(json);
    }
}

static void check_alarms(const reeve_trainer *trainer, reeve_time now)
{
    reeve_alarm alarms[16];
    for (size_t i = reeve_trainer_alarms(trainer, now, alarms, REEVE_COUNT(alarms)); i-- > 0;) {
        EXPECT(isfinite(alarms[i].visits_per_second) && alarms[i].visits_per_second >= 0);
        EXPECT(alarms[i].policy != REEVE_POLICY_BLOCK && alarms[i].since <= now);
        EXPECT(*alarms[i].cause && reeve_context_is_valid(&alarms[i].example));
    }
}

static void check_model(reeve_trainer *trainer, reeve_time now)
{
    static char *model;
    if (!model) {
        model = malloc(reeve_trainer_model_capacity(trainer));
    }
    reeve_trainer_advance(trainer, now);
    check_alarms(trainer, now);
    fuzz_node *node = node_start((reeve_span){model, reeve_trainer_publish(trainer, now, model)});
    EXPECT(node);
    node->now = now;
    node_serve_everyone(node);
}

static void train(reeve_batch *batch, unsigned rounds, unsigned spread, reeve_time gap)
{
    unsigned outcomes = 0;
    reeve_trainer *trainer =
        node_start_trainer((reeve_trainer_options){.on_outcome = check_outcome, .user = &outcomes});
    reeve_time now = NODE_TIME;
    for (unsigned round = 0; round < rounds; round++, now += gap) {
        reeve_trainer_absorb(trainer, batch, now);
        reeve_trainer_advance(trainer, now);
        for (uint32_t i = 0; i < batch->report_count; i++) {
            reeve_report *report = &batch->reports[i];
            report->visit += spread & 1;
            report->context.address.bytes[13] += (uint8_t)((spread & 2) * (i + 1));
            report->context.target += spread & 4;
        }
    }
    check_model(trainer, now + 5 * REEVE_SECOND);
}

void fuzz_one(reeve_span input)
{
    static reeve_batch batch;
    unsigned rounds = fuzz_take(&input, 1);
    unsigned spread = ~fuzz_take(&input, 1);
    reeve_time gap = (reeve_time)1 << fuzz_take(&input, 1) % 28;
    reeve_span resizing = {input.data, REEVE_MIN(input.length, 1)};
    input = reeve_span_after(input, 1);
    batch = genuine;
    while (input.length > 0) {
        node_edit_batch(&input, &batch, genuine.report_count);
    }
    size_t count = REEVE_MIN(batch.report_count, REEVE_BATCH_REPORTS_MAX);
    size_t size = offsetof(reeve_batch, reports) + count * sizeof(reeve_report);
    reeve_span datagram = fuzz_resize(&resizing, fuzz_copy((reeve_span){(char *)&batch, size}));
    reeve_batch *received = (reeve_batch *)datagram.data;
    if (reeve_batch_is_valid(received, datagram.length)) {
        node_check_batch(received);
        EXPECT(datagram.length == reeve_batch_size(received));
        /* Training takes a hundred times as long, so most inputs end here. */
        if (rounds < ROUNDS_MAX) {
            train(received, rounds + 1, spread, gap);
        }
    }
}
