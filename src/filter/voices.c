/* How much one address may say of a cohort, against it or for it. */
#include "filter/gauges.h"
#include "filter/knowledge.h"

#define VOICE_HALF_LIFE (30 * REEVE_MINUTE)

/* The most of a threshold that one address can fill, so that no single abuser raises an alarm. */
static const float loudest_voice = 1.0F / 6;
/* Past this share a mere reader counts for less, so only long crawls add up. */
static const float loudest_reader = 1.0F / 40;
static const float persistent_reader_scale = 0.125F;

/* Scales the amounts of one sign down to what is left of `most`, and returns the scale. */
static float spend_voice(reeve_judgement *judgement, float sign, float *spent, float most,
                         float scale)
{
    float share = 0;
    for (int gauge = 0; gauge < REEVE_GAUGES; gauge++) {
        share = fmaxf(share, reeve_gauge_share(gauge, sign * judgement->gauges[gauge]));
    }
    if (share <= 0) {
        return 1;
    }
    scale *= fminf(fmaxf(most - *spent, 0) / share, 1);
    *spent += share * scale;
    for (int gauge = 0; gauge < REEVE_GAUGES; gauge++) {
        judgement->gauges[gauge] *= sign * judgement->gauges[gauge] > 0 ? scale : 1;
    }
    return scale;
}

bool reeve_trainer_limit_voice(reeve_trainer *trainer, const reeve_cohort *cohort,
                               const reeve_report *report, uint64_t speaker,
                               reeve_judgement *judgement, reeve_time now)
{
    reeve_second second = reeve_second_of(now);
    reeve_voice *voice =
        reeve_table_claim(&trainer->voices, reeve_voice_key(speaker, cohort->key), second);
    reeve_time elapsed = REEVE_MAX((reeve_time)second - voice->updated, 0) * REEVE_SECOND;
    float fading = reeve_fading(elapsed, VOICE_HALF_LIFE);
    *voice = (reeve_voice){second, voice->share * fading, voice->praise * fading};
    bool grave =
        judgement->unwanted >= REEVE_UNWANTED_FROM || report->context.kind == REEVE_KIND_NAVIGATION;
    spend_voice(judgement, -1, &voice->praise, loudest_voice, 1);
    float scale = spend_voice(judgement, 1, &voice->share, loudest_voice,
                              grave || voice->share < loudest_reader ? 1 : persistent_reader_scale);
    judgement->checks *= judgement->checks > 0 ? scale : 1;
    return scale >= persistent_reader_scale;
}
