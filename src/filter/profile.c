#include "filter/profile.h"

enum {
    USUAL_COUNT = 3,   /* unwanted visits that make a value usual */
    RARE_ONE_IN = 100, /* a value this rare is unusual however often it was seen */
    MINOR_ONE_IN = 12, /* the same for traits of which honest clients and abuse have few values */
    SAMPLES_MAX = 512, /* at which all counts are halved, so that old abuse fades */
    WANTED_COUNT_MAX = 8, /* a long good record must not shield abuse that borrows the value */
    NOVELTY_MEMORY = 32   /* samples */
};

/*
 * Above this novelty the abuse varies the trait. Honest tools seen along with a little abuse each
 * bring a shape of their own, so shapes must vary far more.
 */
static const float novelty_limit = 0.1F;
static const float shape_novelty_limit = 0.7F;

/* And above this it hardly ever repeats a value. */
static const float made_up_novelty = 0.9F;

/* A tag has one count at most. Without a branch, the compiler compares several at once. */
static inline uint16_t count_of(const reeve_profile_value *values, size_t size, uint16_t tag)
{
    uint16_t count = 0;
    for (size_t i = 0; i < size; i++) {
        count += (uint16_t)(values[i].count * (values[i].tag == tag));
    }
    return count;
}

/* Keeps the frequent values: in a full list a newcomer wears down the rarest, then replaces it. */
static void count_in(reeve_profile_value *values, size_t size, uint16_t tag, uint16_t most)
{
    reeve_profile_value *rarest = values;
    for (reeve_profile_value *value = values; value < values + size; value++) {
        if (value->tag == tag && value->count > 0) {
            REEVE_STEP_UP(value->count, most);
            return;
        }
        rarest = value->count < rarest->count ? value : rarest;
    }
    if (rarest->count > 1) {
        rarest->count--;
    } else {
        /* The newest goes last, where the search for the rarest looks last. */
        memmove(rarest, rarest + 1, (size_t)(values + size - rarest - 1) * sizeof *rarest);
        values[size - 1] = (reeve_profile_value){tag, 1};
    }
}

void reeve_profile_fade(reeve_profile *profile)
{
    profile->samples /= 2;
    for (int trait = 0; trait < REEVE_TRAITS; trait++) {
        for (int i = 0; i < REEVE_PROFILE_UNWANTED_VALUES; i++) {
            profile->traits[trait].unwanted[i].count /= 2;
        }
    }
}

void reeve_profile_discredit(reeve_profile *profile, const reeve_traits *traits)
{
    for (int trait = 0; trait < REEVE_TRAITS; trait++) {
        reeve_profile_value *wanted = profile->traits[trait].wanted;
        for (int i = 0; i < REEVE_PROFILE_WANTED_VALUES; i++) {
            if (wanted[i].tag == (uint16_t)traits->values[trait]) {
                wanted[i].count /= 2;
            }
        }
    }
}

void reeve_profile_add_unwanted(reeve_profile *profile, const reeve_traits *traits)
{
    /* No value can be usual within the first samples, so those say nothing of novelty. */
    int telling_samples = (int)++profile->samples - USUAL_COUNT;
    float step = 1.0F / (float)REEVE_MIN(REEVE_MAX(telling_samples, 1), NOVELTY_MEMORY);
    for (int trait = 0; trait < REEVE_TRAITS; trait++) {
        reeve_trait_profile *seen = &profile->traits[trait];
        uint16_t tag = (uint16_t)traits->values[trait];
        bool novel = count_of(seen->unwanted, REEVE_COUNT(seen->unwanted), tag) < USUAL_COUNT;
        seen->novelty += step * ((novel ? 1.0F : 0.0F) - seen->novelty);
        count_in(seen->unwanted, REEVE_COUNT(seen->unwanted), tag, SAMPLES_MAX);
    }
    reeve_profile_discredit(profile, traits);
    if (profile->samples >= SAMPLES_MAX) {
        reeve_profile_fade(profile);
    }
}

void reeve_profile_forget_unwanted(reeve_profile *profile)
{
    profile->samples = 0;
    for (int trait = 0; trait < REEVE_TRAITS; trait++) {
        memset(profile->traits[trait].unwanted, 0, sizeof profile->traits[trait].unwanted);
    }
}

void reeve_profile_add_wanted(reeve_profile *profile, const reeve_traits *traits)
{
    for (int trait = 0; trait < REEVE_TRAITS; trait++) {
        reeve_trait_profile *seen = &profile->traits[trait];
        count_in(seen->wanted, REEVE_COUNT(seen->wanted), (uint16_t)traits->values[trait],
                 WANTED_COUNT_MAX);
    }
}

bool reeve_profile_add_product(reeve_profile *profile, const reeve_traits *traits)
{
    uint16_t tag = (uint16_t)traits->values[REEVE_TRAIT_PRODUCT];
    bool known = count_of(profile->products, REEVE_PROFILE_PRODUCTS, tag) > 0;
    count_in(profile->products, REEVE_PROFILE_PRODUCTS, tag, WANTED_COUNT_MAX);
    return !known && count_of(profile->products, REEVE_PROFILE_PRODUCTS, tag) > 0;
}

void reeve_profile_drop_products(reeve_profile *profile, uint32_t newest)
{
    for (uint32_t i = 1; i <= REEVE_MIN(newest, REEVE_PROFILE_PRODUCTS); i++) {
        profile->products[REEVE_PROFILE_PRODUCTS - i].count = 0;
    }
}

/* The honest clients that came while the abuse was being learnt are in the profile too. */
static uint32_t usual_count(const reeve_profile *profile, reeve_trait trait)
{
    bool has_few_values = trait == REEVE_TRAIT_SHAPE || trait == REEVE_TRAIT_PROGRESS;
    return REEVE_MAX(USUAL_COUNT, profile->samples / (has_few_values ? MINOR_ONE_IN : RARE_ONE_IN));
}

bool reeve_profile_shows(const reeve_profile *profile, const reeve_traits *traits,
                         reeve_trait trait)
{
    const reeve_trait_profile *seen = &profile->traits[trait];
    return count_of(seen->unwanted, REEVE_COUNT(seen->unwanted), (uint16_t)traits->values[trait]) >=
           USUAL_COUNT;
}

reeve_differences reeve_profile_compare(const reeve_profile *profile, const reeve_traits *traits)
{
    reeve_differences differences = {0};
    if (profile->traits[REEVE_TRAIT_PRODUCT].novelty > made_up_novelty &&
        profile->samples > NOVELTY_MEMORY &&
        count_of(profile->products, REEVE_COUNT(profile->products),
                 (uint16_t)traits->values[REEVE_TRAIT_PRODUCT]) > 0) {
        differences.unfamiliar = 1U << REEVE_TRAIT_PRODUCT;
    }
    for (int trait = 0; trait < REEVE_TRAITS && profile->samples > USUAL_COUNT; trait++) {
        const reeve_trait_profile *seen = &profile->traits[trait];
        if (seen->novelty > (trait == REEVE_TRAIT_SHAPE ? shape_novelty_limit : novelty_limit)) {
            continue;
        }
        uint16_t tag = (uint16_t)traits->values[trait];
        uint16_t unwanted = count_of(seen->unwanted, REEVE_COUNT(seen->unwanted), tag);
        if (count_of(seen->wanted, REEVE_COUNT(seen->wanted), tag) > unwanted) {
            differences.wanted |= 1U << trait;
        }
        if (unwanted < usual_count(profile, trait)) {
            differences.unfamiliar |= 1U << trait;
        }
    }
    return differences;
}
