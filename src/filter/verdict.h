/* Judges an episode: how likely it was unwanted, and what it says about its cohort. */
#pragma once

#include "filter/episodes.h"

/* Where a probability of being unwanted turns into a verdict. */
#define REEVE_WANTED_BELOW 0.2F
#define REEVE_SUSPECT_FROM 0.5F
#define REEVE_UNWANTED_FROM 0.8F

/* What a cohort accumulates. Past its threshold, each raises the alarm or buys sample checks. */
typedef enum {
    REEVE_GAUGE_HARM,    /* failed checks, blind writes, and tools that crawl pages */
    REEVE_GAUGE_OFFENCE, /* probing and blocks, which own conduct stops unless they come fast */
    REEVE_GAUGE_TRAWL,   /* one-off clients that each ask for other data */
    REEVE_GAUGE_FLOOD,   /* one-off clients that ask for the same few things */
    REEVE_GAUGE_SURGE,   /* new browsers, each on a page that nobody had asked for */
    REEVE_GAUGE_DOUBT,   /* browsers that do not act as browsers */
    REEVE_GAUGE_CROWD,   /* new browsers that do, which a careful script can too */
    REEVE_GAUGES,
    REEVE_ALARM_GAUGES = REEVE_GAUGE_DOUBT /* those before it raise the alarm */
} reeve_gauge;

/* What the judge is told besides the episode. */
typedef struct {
    bool alarmed;  /* the episode's cohort is */
    bool troubled; /* or is half way there, and the visit looks like the cause */
    bool surging;  /* a surge raised its alarm */
    bool broad;    /* the cohort has not just asked for the same target */
    bool read_by_people;
    bool unheard_of; /* nobody had asked for the target */
    bool roaming;    /* the cohort asks for more targets than monitors do */
} reeve_circumstances;

typedef struct {
    float unwanted;
    float gauges[REEVE_GAUGES]; /* to add; negative for evidence in the cohort's favour */
    float checks;               /* sample checks that it earns the cohort */
    uint32_t explained;         /* bit n: it proved a real browser, which accounts for gauge n */
    bool spared;                /* no alarm held it back, though a sample check may have */
    bool presumed; /* unwanted only for looking like the abuse, which cannot keep an alarm up */
    bool probed;   /* it asked for what is not there, or was held up on its way to */
    bool missed_at_once; /* it probed, and the site did not answer as if it had found something */
    bool observed;       /* it would have been restricted, had the site not only been observed */
    bool own_fault;      /* it was refused for its own conduct or by the operator */
} reeve_judgement;

reeve_judgement reeve_episode_judge(const reeve_episode *episode,
                                    const reeve_circumstances *circumstances);
