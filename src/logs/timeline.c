#include "logs/timeline.h"

/* Each divides the next, and the last covers every time that a log can hold. */
static const reeve_time widths[] = {
    REEVE_SECOND,      5 * REEVE_SECOND, 20 * REEVE_SECOND, REEVE_MINUTE,   5 * REEVE_MINUTE,
    15 * REEVE_MINUTE, REEVE_HOUR,       3 * REEVE_HOUR,    6 * REEVE_HOUR, REEVE_DAY,
    7 * REEVE_DAY,     28 * REEVE_DAY,   364 * REEVE_DAY,
};

static int64_t step_of(const reeve_timeline *timeline, reeve_time time)
{
    return time / widths[timeline->scale];
}

static void widen(reeve_timeline *timeline)
{
    reeve_timeline narrow = *timeline;
    memset(timeline->requests, 0, sizeof timeline->requests);
    timeline->scale++;
    for (int64_t step = step_of(&narrow, narrow.first); step <= step_of(&narrow, narrow.last);
         step++) {
        int64_t wide = step_of(timeline, step * widths[narrow.scale]);
        for (int verdict = 0; verdict < REEVE_VERDICTS; verdict++) {
            timeline->requests[wide % REEVE_TIMELINE_STEPS][verdict] +=
                narrow.requests[step % REEVE_TIMELINE_STEPS][verdict];
        }
    }
}

void reeve_timeline_add(reeve_timeline *timeline, reeve_time time, reeve_verdict verdict,
                        uint64_t requests)
{
    if (timeline->first == 0) {
        timeline->first = timeline->last = time;
    }
    reeve_time first = REEVE_MIN(timeline->first, time);
    reeve_time last = REEVE_MAX(timeline->last, time);
    while (step_of(timeline, last) - step_of(timeline, first) >= REEVE_TIMELINE_STEPS) {
        widen(timeline);
    }
    timeline->first = first;
    timeline->last = last;
    timeline->requests[step_of(timeline, time) % REEVE_TIMELINE_STEPS][verdict] += requests;
}

json_t *reeve_timeline_json(const reeve_timeline *timeline)
{
    int64_t first = step_of(timeline, timeline->first);
    json_int_t seconds = widths[timeline->scale] / REEVE_SECOND;
    json_t *json = json_pack("{sI sI}", "start", first * seconds, "step", seconds);
    for (reeve_verdict verdict = 0; verdict <= REEVE_VERDICT_UNWANTED; verdict++) {
        json_t *counts = json_array();
        for (int64_t step = first; step <= step_of(timeline, timeline->last); step++) {
            json_array_append_new(
                counts,
                json_integer((json_int_t)timeline->requests[step % REEVE_TIMELINE_STEPS][verdict]));
        }
        json_object_set_new(json, reeve_verdict_name(verdict), counts);
    }
    return json;
}
