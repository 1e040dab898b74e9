/*
 * The model file: all that nginx needs from the daemon, checksummed and used in place. It passes
 * between programs of one release on one machine, so it is in their own byte order and layout.
 */
#pragma once

#include "filter/keys.h"
#include "filter/networks.h"
#include "filter/profile.h"
#include "filter/seconds.h"
#include "filter/table.h"

#define REEVE_MODEL_LIFETIME (15 * REEVE_MINUTE)

enum {
    REEVE_MODEL_SIZE_MAX = 64 << 20,
    REEVE_MODEL_SLICE = 128 << 10, /* bytes, which take about 0.1 ms to read and sum */
    REEVE_COHORT_MARKS = 8192,
    REEVE_RECORDS_CAPACITY = 8192,
    REEVE_RECORDS_SIZE = REEVE_TABLE_SIZE(REEVE_RECORDS_CAPACITY, sizeof(reeve_second))
};

/* A cohort that needs attention, or a calm one that must not be taken for its family. */
typedef struct {
    uint64_t key;
    reeve_time onset; /* when the abuse began: a record from before it counts */
    uint16_t alarmed;
    uint8_t reports_one_in;  /* of the visits that it refuses */
    uint8_t wary;            /* as good as alarmed, for visits that have only missed so far */
    uint32_t waits_for_miss; /* its abuse is scanners, whose first request gives them away */
    float visits_per_second; /* of the abuse */
    float crowd_per_second;  /* browsers that pass the check on their way to the same few pages */
    uint32_t grant;          /* names a grant of sample checks, so that each is spent once */
    uint16_t grant_checks;
    uint16_t grant_is_aimed; /* at visits that fit the profile */
    reeve_profile profile;
} reeve_model_cohort;

typedef struct {
    reeve_network network;
    reeve_time time;
} reeve_pardon;

typedef struct {
    reeve_time published;
    reeve_keys keys;
    reeve_fleet_terms fleet;
    reeve_rules rules;
    const reeve_network_key *network_keys; /* only in an opened model */
    const reeve_pardon *pardons;
    size_t pardon_count;
    const reeve_model_cohort *cohorts;
    size_t cohort_count;
    reeve_span records; /* a table from a record's key to its first second, or empty */
    reeve_span learner; /* empty while no decision needs it */
    uint64_t cohort_marks[REEVE_COHORT_MARKS / 64]; /* a bit for each cohort's key */
} reeve_model;

/* Into the order in which they are searched. */
void reeve_model_sort_paths(reeve_path_rule *paths, size_t count);
void reeve_model_sort_modes(reeve_site_mode *modes, size_t count);
void reeve_model_sort_cohorts(reeve_model_cohort *cohorts, size_t count);

/* Gives an opened model these cohorts, which are sorted. */
void reeve_model_set_cohorts(reeve_model *model, const reeve_model_cohort *cohorts, size_t count);

size_t reeve_model_size(const reeve_model *model);

/* `bytes` is aligned to 8 and has room for reeve_model_size(). */
void reeve_model_write(const reeve_model *model, void *bytes);

/* Puts the checksum at the head of a file that has room for it. */
void reeve_model_seal(void *bytes, size_t size);

/* The model points into `bytes`, which are aligned to 8. False if they are damaged. */
REEVE_MUST_CHECK bool reeve_model_open(reeve_span bytes, reeve_model *model);

/* A file's checksum so far. Starts zeroed. */
typedef struct {
    size_t length;
    uint8_t value[16];
} reeve_model_sum;

/* For a reader that must not pause for long: sums the next slice, which has arrived in `file`. */
void reeve_model_sum_slice(reeve_model_sum *sum, reeve_span file);
REEVE_MUST_CHECK bool reeve_model_open_summed(reeve_span bytes, reeve_model_sum sum,
                                              reeve_model *model);

/* These take an opened model, and return NULL or 0 if it has no such entry. */
const reeve_model_cohort *reeve_model_find_cohort(const reeve_model *model, uint64_t key);
reeve_second reeve_model_find_record(const reeve_model *model, uint64_t key);
const reeve_site_mode *reeve_model_find_mode(const reeve_model *model, const char *site);

/* The reeve_path_effect of each rule that matches, together. */
unsigned reeve_model_path_effects(const reeve_model *model, const char *site, reeve_span path);

/* When the operator last had the address forgotten. */
reeve_time reeve_model_find_pardon(const reeve_model *model, const reeve_address *address);
