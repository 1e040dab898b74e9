#include "filter/traits.h"

enum {
    IPV4_NETWORK_BITS = 96 + 16,
    IPV6_NETWORK_BITS = 32
};

/* The weight of each feature beside the paper's, whose values are near 1. */
static const float cohort_feature_value = 2.0F;
static const float trait_feature_value = 1.0F;

uint64_t reeve_site_key(const reeve_key *key, const char *site)
{
    return reeve_hash_span(key, reeve_span_of(site));
}

static uint64_t sort_of(const reeve_context *context)
{
    return (uint64_t)(context->sensitive != 0) << 24 | (uint64_t)context->kind << 16 |
           (uint64_t)context->standing << 8 | context->fit;
}

reeve_cohort_keys reeve_context_cohort(const reeve_context *context, uint64_t site_key)
{
    uint64_t family = reeve_hash_mix(site_key, sort_of(context));
    return (reeve_cohort_keys){reeve_hash_mix(family, context->shape), family, site_key};
}

uint64_t reeve_context_client(const reeve_context *context)
{
    return reeve_hash_mix(sort_of(context), context->shape);
}

uint64_t reeve_context_kind_id(const reeve_context *context)
{
    return reeve_hash_mix((uint64_t)context->kind << 8 | context->fit, context->shape) >> 16;
}

reeve_span reeve_path_stem(reeve_span path)
{
    for (size_t end = path.length; end > 1 && path.data[end - 1] != '/'; end--) {
        if (path.data[end - 1] == '.' && path.data[end - 2] != '/') {
            return (reeve_span){path.data, end - 1};
        }
    }
    return path;
}

uint64_t reeve_hash_without_numbers(const reeve_key *key, const char *text)
{
    char letters[sizeof((reeve_context){0}.agent)];
    size_t length = 0;
    for (const char *byte = text; *byte && length < sizeof letters; byte++) {
        letters[length] = *byte;
        length += (*byte < '0' || *byte > '9') && *byte != '.';
    }
    return length > 0 ? reeve_hash_span(key, (reeve_span){letters, length}) : 0;
}

uint64_t reeve_context_route(const reeve_context *context, const reeve_key *key)
{
    reeve_span path = reeve_span_of(context->path);
    reeve_span below = reeve_span_after(path, 1);
    reeve_span folder = reeve_span_cut(&below, '/');
    reeve_span extension = reeve_span_after(path, reeve_path_stem(path).length);
    uint64_t route = reeve_hash_span(key, reeve_span_of(context->method));
    route = reeve_hash_mix(route, below.length > 0 ? reeve_hash_span(key, folder) : 0);
    return reeve_hash_mix(route, reeve_hash_span(key, extension));
}

static uint64_t network_of(const reeve_address *address, const reeve_key *key)
{
    reeve_address network = reeve_address_mask(
        address, reeve_address_is_ipv4(address) ? IPV4_NETWORK_BITS : IPV6_NETWORK_BITS);
    return reeve_hash_span(key, (reeve_span){(const char *)network.bytes, sizeof network});
}

static const struct reeve_known_agent *know_agent(reeve_agents *agents, const reeve_key *key,
                                                  const char *agent)
{
    reeve_span text = reeve_span_of(agent);
    uint64_t hash = reeve_hash_span(key, text);
    struct reeve_known_agent *known = &agents->by_hash[hash % REEVE_AGENTS_REMEMBERED];
    if (known->parsed.hash != hash) {
        known->parsed.hash = hash;
        known->product = reeve_hash_without_numbers(key, agent);
        reeve_point_parse_agent(key, text, &known->parsed.point);
    }
    return known;
}

reeve_traits reeve_context_traits(const reeve_context *context, const reeve_key *key,
                                  reeve_agents *agents)
{
    const struct reeve_known_agent *agent = know_agent(agents, key, context->agent);
    return (reeve_traits){
        .agent = &agent->parsed,
        .values = {
            [REEVE_TRAIT_SHAPE] = context->shape,
            [REEVE_TRAIT_AGENT] = agent->parsed.hash,
            [REEVE_TRAIT_PRODUCT] = agent->product,
            [REEVE_TRAIT_LANGUAGE] = context->language,
            [REEVE_TRAIT_PATH] = reeve_hash_span(key, reeve_span_of(context->path)),
            [REEVE_TRAIT_ROUTE] = reeve_context_route(context, key),
            [REEVE_TRAIT_APPROACH] = context->referrer * 4U + (context->has_cookies ? 2U : 0) +
                                     (context->has_credentials ? 1U : 0),
            [REEVE_TRAIT_PROGRESS] = context->progress,
            [REEVE_TRAIT_NETWORK] = network_of(&context->address, key),
        }};
}

void reeve_context_describe(const reeve_context *context, const reeve_traits *traits,
                            const reeve_cohort_keys *cohort, const reeve_learner *learner,
                            reeve_description *description)
{
    reeve_learner_describe_parsed(learner, reeve_span_of(context->method),
                                  reeve_span_of(context->path), traits->agent, description);
    reeve_description_add(description, cohort->family, cohort_feature_value);
    reeve_description_add(description, cohort->cohort, cohort_feature_value);
    /* Without the site, so that what one site has learnt of a client helps the others. */
    reeve_description_add(description, reeve_context_client(context), trait_feature_value);
    for (int trait = REEVE_TRAIT_SHAPE + 1; trait < REEVE_TRAITS; trait++) {
        uint64_t feature = reeve_hash_mix(cohort->family + trait, traits->values[trait]);
        reeve_description_add(description, feature, trait_feature_value);
    }
}
