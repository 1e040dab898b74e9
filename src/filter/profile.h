/*
 * What a cohort's abuse looks like, trait by trait. Where the abuse keeps to a few values, a visit
 * with another value differs from it visibly and is spared; where the abuse varies, the trait
 * tells nothing.
 */
#pragma once

#include "filter/traits.h"

enum {
    REEVE_PROFILE_UNWANTED_VALUES = 24,
    REEVE_PROFILE_WANTED_VALUES = 8,
    REEVE_PROFILE_PRODUCTS = 64
};

typedef struct {
    uint16_t tag, count;
} reeve_profile_value;

typedef struct {
    reeve_profile_value unwanted[REEVE_PROFILE_UNWANTED_VALUES];
    reeve_profile_value wanted[REEVE_PROFILE_WANTED_VALUES];
    float novelty; /* the recent share of unwanted visits with an unusual value */
} reeve_trait_profile;

/* Starts zeroed. */
typedef struct {
    reeve_trait_profile traits[REEVE_TRAITS];
    reeve_profile_value products[REEVE_PROFILE_PRODUCTS];
    uint32_t samples;
} reeve_profile;

/* Bit n stands for reeve_trait n. */
typedef struct {
    uint32_t unfamiliar; /* the abuse does not show this value */
    uint32_t wanted;     /* mostly wanted visits show this value */
} reeve_differences;

void reeve_profile_add_unwanted(reeve_profile *profile, const reeve_traits *traits);
/* A visit that was spared proved suspect: its values lose standing, without becoming usual. */
void reeve_profile_discredit(reeve_profile *profile, const reeve_traits *traits);
void reeve_profile_fade(reeve_profile *profile);
void reeve_profile_forget_unwanted(reeve_profile *profile);
void reeve_profile_add_wanted(reeve_profile *profile, const reeve_traits *traits);
/* A product of calm times stands out later from abuse that makes its names up. True if new. */
bool reeve_profile_add_product(reeve_profile *profile, const reeve_traits *traits);
void reeve_profile_drop_products(reeve_profile *profile, uint32_t newest);

/* Whether the abuse is known to show this value of the trait, rather than merely to vary it. */
bool reeve_profile_shows(const reeve_profile *profile, const reeve_traits *traits,
                         reeve_trait trait);

reeve_differences reeve_profile_compare(const reeve_profile *profile, const reeve_traits *traits);
