/* The trainer's state, shared by its source files and by nothing else. */
#pragma once

#include "filter/cohort.h"
#include "filter/saving.h"

enum {
    REEVE_COHORTS_CAPACITY = 4096,
    REEVE_PUBLISHED_COHORTS_MAX = 1024,
    REEVE_SHAPES_CAPACITY = 8192,
    REEVE_TARGETS_CAPACITY = 65536,
    REEVE_VOICES_CAPACITY = 32768,
    REEVE_EXAMPLES_CAPACITY = 256,
    REEVE_SIEGES_CAPACITY = 2048,
    REEVE_PARDONS_MAX = 1024
};

/* A header shape that has no cohort of its own yet. */
typedef struct {
    uint16_t wanted, others;
} reeve_young_shape;

/* How much one address has said of one cohort. */
typedef struct {
    reeve_second updated;
    float share, praise; /* against the cohort, and for it */
} reeve_voice;

/* The recent peak of the abuse on one site, or by one sort of client on any site. */
typedef struct {
    reeve_second seen;
    reeve_second burst_at;
    uint32_t burst_in;      /* the low bits of that cohort's key */
    float bursts;           /* of suspects in calm cohorts, as of the latest */
    reeve_second fought_at; /* when an alarmed cohort last saw it in strength */
    float pressure;
} reeve_siege;

#define REEVE_TABLE_MEMORY(name, capacity, type) \
    uint64_t name[REEVE_TABLE_SIZE(capacity, sizeof(type)) / sizeof(uint64_t)]

/* What survives a restart, as listed in saved_parts.c. The learner follows it. */
typedef struct {
    reeve_saved_header header;
    REEVE_TABLE_MEMORY(cohorts, REEVE_COHORTS_CAPACITY, reeve_cohort);
    REEVE_TABLE_MEMORY(shapes, REEVE_SHAPES_CAPACITY, reeve_young_shape);
    REEVE_TABLE_MEMORY(records, REEVE_RECORDS_CAPACITY, reeve_second);
} reeve_knowledge;

struct reeve_trainer {
    reeve_trainer_options options;
    reeve_keys keys;
    reeve_fleet_terms fleet;
    reeve_rules rules;
    reeve_table cohorts, shapes, records, targets, voices, examples, sieges;
    reeve_agents *agents;
    reeve_learner *learner;
    size_t learner_size;

    reeve_time first_verdict; /* since this process began */
    bool changed;
    reeve_time published;
    reeve_pardon pardons[REEVE_PARDONS_MAX];
    size_t pardon_count;

    /* The cohorts that need attention, which alone are reviewed as time passes. */
    uint64_t watched[REEVE_PUBLISHED_COHORTS_MAX];
    size_t watched_count;
    reeve_model_cohort outgoing[REEVE_PUBLISHED_COHORTS_MAX];

    int64_t lessons_period;
    uint32_t lessons;  /* of all cohorts in that period */
    uint64_t foreseen; /* the serial number of the first episode that was not prefetched for */
    reeve_episodes episodes;
    reeve_agents agent_memory;
    REEVE_TABLE_MEMORY(target_memory, REEVE_TARGETS_CAPACITY, reeve_second);
    REEVE_TABLE_MEMORY(voice_memory, REEVE_VOICES_CAPACITY, reeve_voice);
    REEVE_TABLE_MEMORY(example_memory, REEVE_EXAMPLES_CAPACITY, reeve_context);
    REEVE_TABLE_MEMORY(siege_memory, REEVE_SIEGES_CAPACITY, reeve_siege);
    reeve_knowledge knowledge;
};

static inline reeve_traits reeve_trainer_traits(const reeve_trainer *trainer,
                                                const reeve_context *context)
{
    return reeve_context_traits(context, &trainer->keys.tables, trainer->agents);
}

static inline uint64_t reeve_target_key(uint64_t site_key, const reeve_context *context)
{
    return reeve_hash_mix(site_key, context->target);
}

static inline uint64_t reeve_voice_key(uint64_t speaker, uint64_t cohort_key)
{
    return reeve_hash_mix(speaker, cohort_key);
}

static inline uint64_t reeve_trainer_address_key(const reeve_trainer *trainer,
                                                 const reeve_context *context)
{
    reeve_network subscriber = reeve_address_subscriber(&context->address);
    return reeve_hash_span(&trainer->keys.tables,
                           (reeve_span){(const char *)&subscriber, sizeof subscriber});
}

/* foresight.c: starts loading what the next few episodes will be settled with. */
void reeve_trainer_foresee(reeve_trainer *trainer);

/* settle.c */
void reeve_trainer_settle(reeve_trainer *trainer, reeve_episode *episode, reeve_time now);

/* cohorts.c. A context's cohort is its family until its shape has one of its own. */
reeve_cohort_keys reeve_trainer_cohort_keys(const reeve_trainer *trainer,
                                            const reeve_context *context);
reeve_cohort *reeve_trainer_find_cohort(const reeve_trainer *trainer, const reeve_context *context);
reeve_cohort *reeve_trainer_claim_cohort(reeve_trainer *trainer, const reeve_cohort_keys *keys,
                                         const reeve_context *context, reeve_time now);
reeve_cohort *reeve_trainer_claim_siteless_cohort(reeve_trainer *trainer,
                                                  const reeve_context *context, reeve_time now);
void reeve_trainer_raise_shape(reeve_trainer *trainer, const reeve_cohort_keys *keys,
                               reeve_cohort *family, const reeve_context *context, bool wanted,
                               reeve_time now);

/* voices.c: limits the judgement to what is left of its speaker's say. False if nothing is. */
bool reeve_trainer_limit_voice(reeve_trainer *trainer, const reeve_cohort *cohort,
                               const reeve_report *report, uint64_t speaker,
                               reeve_judgement *judgement, reeve_time now);

/* sieges.c: the last lets time pass for a cohort that is watched. */
void reeve_trainer_follow_sieges(reeve_trainer *trainer, reeve_cohort *cohort, uint64_t site_key,
                                 const reeve_context *context, reeve_time now);
void reeve_trainer_weigh_across_sites(reeve_trainer *trainer, const reeve_report *report,
                                      uint64_t site_key, const reeve_traits *traits,
                                      reeve_judgement judgement, reeve_time now);
void reeve_trainer_review(reeve_trainer *trainer, reeve_cohort *cohort, reeve_time now);

/* profiling.c: the second also makes the visit the example that the operator is shown. */
void reeve_trainer_teach_profile(reeve_trainer *trainer, reeve_cohort *cohort,
                                 const reeve_report *report, const reeve_traits *traits,
                                 const reeve_judgement *judgement, bool heard);
void reeve_trainer_profile_abuse(reeve_trainer *trainer, reeve_cohort *cohort,
                                 const reeve_context *context, const reeve_traits *traits,
                                 reeve_time time);

/* lessons.c: the last is for a caller that has the traits and keys already. */
bool reeve_trainer_is_lesson(reeve_trainer *trainer, reeve_cohort *cohort,
                             const reeve_report *report, reeve_time now);
void reeve_trainer_train(reeve_trainer *trainer, const reeve_report *report, float unwanted);
void reeve_trainer_train_on(reeve_trainer *trainer, const reeve_report *report,
                            const reeve_traits *traits, const reeve_cohort_keys *keys,
                            float unwanted);

/* trainer.c */
void reeve_trainer_watch(reeve_trainer *trainer, const reeve_cohort *cohort);
