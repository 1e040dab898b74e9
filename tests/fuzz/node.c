#include "node.h"

#include <stdlib.h>

#include "answers.h"
#include "scenes.h"

static const reeve_rules *operator_rules(void)
{
    static const reeve_path_rule paths[] = {{"", "/health", REEVE_PATH_EXEMPT},
                                            {SITE_NAME, "/page/9*", REEVE_PATH_SENSITIVE}};
    static const reeve_site_mode modes[] = {{"observed.example", 1}};
    static const reeve_kind_rule kinds[] = {{.agent = "welcome"}, {.agent = "git/", .denies = 1}};
    static reeve_network_rule networks[] = {{.effect = REEVE_NETWORK_ALLOW},
                                            {.effect = REEVE_NETWORK_DENY},
                                            {.effect = REEVE_NETWORK_CRAWLER}};
    static reeve_rules rules = {
        .settings = {"A & B", "help@site.example", 0, 1, 1, {{"inspect", 0.05F, 0.5F, 0.05F}}},
        .page_template = {"{{head}}{{title}}{{main}}{{name}}{{contact}}{{id}}{{", 52},
        .paths = paths,
        .path_count = REEVE_COUNT(paths),
        .networks = networks,
        .network_count = REEVE_COUNT(networks),
        .modes = modes,
        .mode_count = REEVE_COUNT(modes),
        .kinds = kinds,
        .kind_count = REEVE_COUNT(kinds)};
    for (size_t i = 0; i < REEVE_COUNT(networks); i++) {
        const uint8_t address[] = {(uint8_t)(i + 1), 0, 0, 0};
        networks[i].network = (reeve_network){reeve_address_from_ipv4(address), 96 + 8};
    }
    return &rules;
}

virtual_stage *node_stage(fuzz_model which)
{
    reeve_trainer_options options = {.learner = which == MODEL_CMABFAS    ? REEVE_LEARNER_CMABFAS
                                                : which == MODEL_CLUSTERS ? REEVE_LEARNER_CLUSTERS
                                                                          : REEVE_LEARNER_DEFAULT};
    virtual_stage *stage = stage_create(&virtual_sites[SITE_WIKI], options, 7);
    for (int second = 0; which >= MODEL_BESIEGED && second < NODE_SIEGE_SECONDS; second++) {
        scene_swarm(stage, SOFTWARE_CHROME, PURPOSE_PAGE, 1);
        scene_swarm(stage, SOFTWARE_CURL, PURPOSE_PAGE, 1);
        scene_swarm(stage, SOFTWARE_CHROME, PURPOSE_FORM, 1);
    }
    EXPECT((stage_count_alarms(stage) > 0) == (which >= MODEL_BESIEGED));
    if (which == MODEL_RULES || which == MODEL_FLEET) {
        stage_set_rules(stage, operator_rules());
        reeve_trainer_forget(stage->trainer, &operator_rules()->networks[2].network, stage->now);
    }
    if (which == MODEL_FLEET) {
        reeve_trainer_set_fleet(stage->trainer, &(reeve_fleet_terms){.nodes = 3});
    }
    return stage;
}

reeve_span node_model(fuzz_model which)
{
    static reeve_span models[MODELS];
    if (!models[which].data) {
        virtual_stage *stage = node_stage(which);
        size_t size = reeve_trainer_publish(stage->trainer, stage->now, stage->model);
        models[which] = (reeve_span){memcpy(malloc(size), stage->model, size), size};
        stage_free(stage);
    }
    return models[which];
}

void node_edit_batch(reeve_span *input, reeve_batch *batch, size_t count)
{
    const reeve_report *report = &batch->reports[fuzz_take(input, 1) % count];
    const reeve_context *context = &report->context;
    const reeve_span parts[] = {
        {(const char *)batch, offsetof(reeve_batch, counters)},
        BYTES_OF(&batch->counters, 1),
        {(const char *)report, offsetof(reeve_report, context)},
        {(const char *)context, offsetof(reeve_context, site)},
        BYTES_OF(&context->site, 1),
        BYTES_OF(&context->method, 1),
        BYTES_OF(&context->path, 1),
        BYTES_OF(&context->agent, 1),
        BYTES_OF(&report->tally, 1),
        {(const char *)&report->policy, sizeof *report - offsetof(reeve_report, policy)}};
    fuzz_edit_part(input, parts, REEVE_COUNT(parts));
}

void node_check_batch(const reeve_batch *batch)
{
    EXPECT(batch->format == REEVE_BATCH_FORMAT && batch->report_count <= REEVE_BATCH_REPORTS_MAX);
    for (uint32_t i = 0; i < batch->report_count; i++) {
        const reeve_report *report = &batch->reports[i];
        const reeve_context *context = &report->context;
        EXPECT(report->policy < REEVE_POLICIES_MAX && report->applied < REEVE_POLICIES_MAX);
        EXPECT(report->reason < REEVE_REASONS && context->kind < REEVE_KINDS);
        EXPECT(context->standing < REEVE_STANDINGS && context->progress < REEVE_PROGRESS_STEPS);
        EXPECT(context->referrer < REEVE_REFERRER_KINDS);
        EXPECT(REEVE_TEXT_IS_CLOSED(context->site) && REEVE_TEXT_IS_CLOSED(context->method));
        EXPECT(REEVE_TEXT_IS_CLOSED(context->path) && REEVE_TEXT_IS_CLOSED(context->agent));
    }
}

static bool deliver(const reeve_batch *batch, void *user)
{
    EXPECT(reeve_batch_is_valid(batch, reeve_batch_size(batch)));
    memcpy(&((fuzz_node *)user)->reports, batch, reeve_batch_size(batch));
    return true;
}

static void deliver_echoes(const reeve_echo_batch *batch, void *user)
{
    EXPECT(batch->count <= REEVE_BATCH_ECHOES_MAX);
    memcpy(&((fuzz_node *)user)->echoes, batch, reeve_echo_batch_size(batch));
}

fuzz_node *node_start(reeve_span model)
{
    static _Alignas(64) char memory[REEVE_MEMORY_MIN];
    static fuzz_node node;
    memset(memory, 0, sizeof memory);
    reeve_filter_prepare(memory, &(reeve_secret){0});
    reeve_filter_init(&node.filter, memory, sizeof memory, 1);
    node.filter.deliver = deliver;
    node.filter.deliver_echoes = deliver_echoes;
    node.filter.user = &node;
    node.now = NODE_TIME;
    return reeve_filter_take_model(&node.filter, model) ? &node : NULL;
}

/* Its memory is kept, because clearing pages is much faster than getting new ones. */
reeve_trainer *node_start_trainer(reeve_trainer_options options)
{
    static void *memory;
    size_t size = reeve_trainer_size(&options);
    memory = memory ? memory : malloc(size);
    EXPECT(memory);
    return reeve_trainer_init(memset(memory, 0, size), &options);
}

reeve_decision node_serve(fuzz_node *node, const reeve_request *request,
                          const reeve_response *response)
{
    reeve_decision decision;
    reeve_filter_decide(&node->filter, request, node->now, &decision);
    const char *broken = answer_breaks_promise(&node->filter, request, &decision);
    if (broken) {
        fuzz_fail(__FILE__, __LINE__, broken);
    }
    if (decision.action == REEVE_ACTION_PROCEED) {
        reeve_filter_see_response(&node->filter, request, &decision, response, node->now);
    }
    return decision;
}

reeve_decision node_visit(fuzz_node *node, const virtual_client *client, virtual_purpose purpose,
                          const char *target)
{
    reeve_header headers[CLIENT_HEADERS_MAX];
    reeve_request request = client_request(client, purpose, target, headers);
    reeve_response response = site_answer(&virtual_sites[SITE_WIKI], &request);
    return node_serve(node, &request, &response);
}

void node_serve_everyone(fuzz_node *node)
{
    static const virtual_software software[] = {SOFTWARE_CHROME, SOFTWARE_CURL, SOFTWARE_GIT};
    reeve_random random = {1};
    for (size_t i = 0; i < REEVE_COUNT(software); i++) {
        virtual_client client = client_create(software[i], &random);
        node_visit(node, &client, PURPOSE_PAGE, "/page/91");
        node_visit(node, &client, PURPOSE_ASSET, "/static/logo");
        node_visit(node, &client, PURPOSE_FORM, "/login");
        node_visit(node, &client, PURPOSE_PAGE, "/missing");
    }
    reeve_filter_flush(&node->filter);
}
