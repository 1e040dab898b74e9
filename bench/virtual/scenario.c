#include "virtual/scenario.h"

#include <math.h>
#include <stdlib.h>

#define GRACE (20 * REEVE_SECOND)
#define DISGUISE_LENGTH REEVE_MINUTE
#define AFTERMATH (10 * REEVE_MINUTE)

enum {
    GRACE_REQUESTS = 500,
    ACTORS_MAX = 8192
};

typedef enum {
    PERSON,
    PERSON_LIKE_ABUSE,
    TOOL,
    TOOL_LIKE_ABUSE,
    ABUSER,
    FEIGNER
} group;

typedef struct {
    const virtual_run *run;
    virtual_stage *stage;
    virtual_result result;
    reeve_time abuse_start, abuse_end, disguised_at, counted_from;
    unsigned requests_in_grace, disguises, abusers;
    virtual_scenario disguise;
    size_t actor_count;
    virtual_actor actors[ACTORS_MAX];
    virtual_actor *queue[ACTORS_MAX]; /* a heap by `next`, followed by the idle actors */
} play;

static void swap(virtual_actor **a, virtual_actor **b)
{
    virtual_actor *kept = *a;
    *a = *b;
    *b = kept;
}

static void enter(play *show, virtual_actor actor)
{
    if (show->actor_count == ACTORS_MAX) {
        abort();
    }
    size_t place = show->actor_count++;
    actor.next = show->stage->now;
    *show->queue[place] = actor;
    for (; place > 0 && show->queue[(place - 1) / 2]->next > actor.next; place = (place - 1) / 2) {
        swap(&show->queue[place], &show->queue[(place - 1) / 2]);
    }
}

static void sink_first(play *show)
{
    for (size_t place = 0, child; (child = 2 * place + 1) < show->actor_count; place = child) {
        child += child + 1 < show->actor_count &&
                 show->queue[child + 1]->next < show->queue[child]->next;
        if (show->queue[place]->next <= show->queue[child]->next) {
            return;
        }
        swap(&show->queue[place], &show->queue[child]);
    }
}

/* Whether the abuse sends the same headers under the same name, now or as any of its disguises. */
static bool is_imitated(const play *show, virtual_software software)
{
    const virtual_scenario *scenario = show->run->scenario;
    bool swarms = scenario->asks > 0 && !scenario->shuffles && scenario->naming == NAME_OWN;
    return show->stage->now >= show->abuse_start && swarms &&
           (scenario->disguises ? software != SOFTWARE_SAFARI && software != SOFTWARE_FEED_READER
                                : software == scenario->software);
}

static void enter_person(play *show, unsigned popular_pages)
{
    reeve_random *random = &show->stage->random;
    virtual_software software =
        reeve_random_below(random, 2) ? SOFTWARE_CHROME : 1 + reeve_random_below(random, 2);
    virtual_actor person = {.client = client_create(software, random),
                            .errand = reeve_random_below(random, 10) ? ERRAND_PAGES : ERRAND_LOG_IN,
                            .abilities = ABLE_BROWSER,
                            .asks_left = 1 + reeve_random_below(random, 5),
                            .popular_pages = popular_pages,
                            .pause = 15 * REEVE_SECOND,
                            .group = is_imitated(show, software) ? PERSON_LIKE_ABUSE : PERSON};
    /* A few have no JavaScript, no cookies, or an extension that stops preloading. */
    person.abilities &= reeve_random_below(random, 50) ? ~0U : ~(unsigned)ABLE_SOLVE;
    person.abilities &= reeve_random_below(random, 50) ? ~0U : ~(unsigned)ABLE_BEACON;
    person.client.keeps_cookies = reeve_random_below(random, 50) != 0;
    enter(show, person);
}

static void enter_tool(play *show, virtual_software software, virtual_errand errand, unsigned asks,
                       reeve_time pause)
{
    bool imitated = is_imitated(show, software);
    enter(show, (virtual_actor){.client = client_create(software, &show->stage->random),
                                .errand = errand,
                                .abilities = imitated ? ABLE_RETRY : 0,
                                .asks_left = asks,
                                .pause = pause,
                                .group = imitated ? TOOL_LIKE_ABUSE : TOOL});
}

static void enter_new_tool(play *show)
{
    switch (reeve_random_below(&show->stage->random, 4)) {
    case 0:
        enter_tool(show, SOFTWARE_GIT, ERRAND_CLONE, 3, 100);
        break;
    case 1:
        enter_tool(show, SOFTWARE_CURL, ERRAND_PAGES, 1, 0);
        break;
    case 2:
        enter_tool(show, SOFTWARE_CURL, ERRAND_API, 25, 100);
        break;
    default:
        enter_tool(show, SOFTWARE_FEED_READER, ERRAND_FEED, 1, 0);
    }
}

static void change_disguise(play *show)
{
    static const virtual_scenario disguises[] = {
        {.software = SOFTWARE_LIBRARY, .naming = NAME_OF_A_BROWSER},
        {.software = SOFTWARE_CHROME},
        {.software = SOFTWARE_LIBRARY, .naming = NAME_MADE_UP},
        {.software = SOFTWARE_FIREFOX},
        {.software = SOFTWARE_CURL},
        {.software = SOFTWARE_GIT}};
    show->disguise = disguises[(show->run->seed + show->disguises++) % REEVE_COUNT(disguises)];
    show->disguise.asks = 1;
    show->disguised_at = show->stage->now;
}

static void enter_abuser(play *show, bool feigning)
{
    const virtual_scenario *scenario = show->run->scenario;
    if (scenario->disguises && show->stage->now - show->disguised_at >= DISGUISE_LENGTH) {
        change_disguise(show);
    }
    const virtual_scenario *looks = scenario->disguises ? &show->disguise : scenario;
    reeve_random own = {
        reeve_hash_mix(show->run->seed, show->abusers++ % REEVE_MAX(scenario->feigners, 1))};
    reeve_random *random = scenario->feigners > 0 ? &own : &show->stage->random;
    virtual_actor abuser = {.client = client_create(looks->software, random),
                            .errand = looks->errand,
                            .abilities = feigning ? ABLE_BROWSER : looks->abilities,
                            .asks_left = looks->asks > 0 ? looks->asks : UINT32_MAX,
                            .pause = (reeve_time)(REEVE_SECOND / show->run->abuse_rate),
                            .group = feigning ? FEIGNER : ABUSER};
    if (feigning && looks->software > SOFTWARE_SAFARI) {
        abuser.errand = ERRAND_FEED;
    }
    abuser.client.shuffle = looks->shuffles ? reeve_random_next(random) : 0;
    if (looks->naming == NAME_OF_A_BROWSER) {
        client_borrow_name(&abuser.client, reeve_random_below(random, 3), random);
    } else if (looks->naming == NAME_MADE_UP) {
        client_make_up_name(&abuser.client, random);
    }
    enter(show, abuser);
}

static void count_abuse(play *show, unsigned requests, unsigned reached)
{
    reeve_time now = show->stage->now;
    if (show->counted_from == 0) {
        show->requests_in_grace += requests;
        show->result.reached_in_grace += reached;
        if (show->requests_in_grace >= GRACE_REQUESTS && now - show->abuse_start >= GRACE) {
            show->counted_from = now;
            show->abuse_end = now + show->run->length;
        }
    } else if (now < show->abuse_end &&
               (!show->run->scenario->disguises || now - show->disguised_at >= GRACE)) {
        show->result.abusive += requests;
        show->result.reached += reached;
    }
}

static void count_leaver(play *show, const virtual_actor *actor)
{
    virtual_result *result = &show->result;
    if (actor->group == PERSON || actor->group == PERSON_LIKE_ABUSE) {
        result->people += actor->group == PERSON;
        result->checked += actor->group == PERSON && actor->checks + actor->refusals > 0;
        result->locked_out += actor->failures > 0;
        result->longest_wait = REEVE_MAX(result->longest_wait, actor->longest_wait);
    } else if (actor->group == TOOL || actor->group == TOOL_LIKE_ABUSE) {
        result->jobs += 1;
        result->failed_jobs += actor->failures > 0;
    }
}

static void act_until(play *show, reeve_time time)
{
    while (show->actor_count > 0 && show->queue[0]->next <= time) {
        virtual_actor *actor = show->queue[0];
        stage_run_until(show->stage, actor->next);
        actor->requests = actor->reached = 0;
        bool goes_on = actor_act(actor, show->stage);
        if (actor->group == ABUSER) {
            count_abuse(show, actor->requests, actor->reached);
            goes_on = goes_on && show->stage->now < show->abuse_end;
        }
        if (!goes_on) {
            count_leaver(show, actor);
            swap(&show->queue[0], &show->queue[--show->actor_count]);
        }
        sink_first(show);
    }
    stage_run_until(show->stage, time);
}

static double abuse_arrival_rate(const play *show)
{
    const virtual_scenario *scenario = show->run->scenario;
    reeve_time now = show->stage->now;
    if (scenario->absent || now >= show->abuse_end ||
        (now < show->abuse_start && scenario->feigners == 0)) {
        return 0;
    }
    if (scenario->asks == 0 && !scenario->crowd) {
        return show->abusers == 0 ? 100 : 0;
    }
    return show->run->abuse_rate / REEVE_MAX(scenario->asks, 1);
}

static void let_one_arrive(play *show)
{
    reeve_random *random = &show->stage->random;
    double people = show->run->people_rate;
    double tools = fmin(people / 10, 0.05);
    double abuse = abuse_arrival_rate(show);
    double rate = people + tools + abuse + 1; /* the spare one lets the rates change on time */
    act_until(show, show->stage->now +
                        llround(-log(1 - reeve_random_unit(random)) / rate * REEVE_SECOND));
    double draw = reeve_random_unit(random) * rate;
    if (draw < people) {
        enter_person(show, 0);
    } else if (draw < people + tools) {
        enter_new_tool(show);
    } else if (draw < people + tools + abuse && show->run->scenario->crowd) {
        enter_person(show, 3);
    } else if (draw < people + tools + abuse) {
        enter_abuser(show, show->stage->now < show->abuse_start);
    }
}

static void enter_regulars(play *show)
{
    enter_tool(show, SOFTWARE_FEED_READER, ERRAND_FEED, UINT32_MAX, 30 * REEVE_SECOND);
    enter_tool(show, SOFTWARE_CURL, ERRAND_PAGES, UINT32_MAX, 20 * REEVE_SECOND);
    enter_tool(show, SOFTWARE_GIT, ERRAND_CLONE, UINT32_MAX, 20 * REEVE_SECOND);
}

virtual_result scenario_run(const virtual_run *run)
{
    play *show = calloc(1, sizeof *show);
    if (!show) {
        abort();
    }
    for (size_t i = 0; i < ACTORS_MAX; i++) {
        show->queue[i] = &show->actors[i];
    }
    show->run = run;
    show->stage = stage_create(run->site, run->trainer, run->seed);
    stage_set_rules(show->stage, &(reeve_rules){.settings.beacon = !run->no_beacon});
    if (run->nodes > 1) {
        stage_grow(show->stage, run->nodes);
    }
    show->abuse_start = STAGE_EPOCH + run->lead;
    bool abusive = !run->scenario->absent && !run->scenario->crowd;
    show->abuse_end = abusive ? INT64_MAX / 2 : show->abuse_start + run->length;
    enter_regulars(show);
    while (show->stage->now < show->abuse_end || (show->stage->now < show->abuse_end + AFTERMATH &&
                                                  stage_count_alarms(show->stage) > 0)) {
        let_one_arrive(show);
    }
    show->result.calm_after = show->stage->now - show->abuse_end;
    for (size_t i = 0; i < show->actor_count; i++) {
        count_leaver(show, show->queue[i]);
    }
    virtual_result result = show->result;
    stage_free(show->stage);
    free(show);
    return result;
}

void scenario_add(virtual_result *sum, const virtual_result *part)
{
    sum->abusive += part->abusive;
    sum->reached += part->reached;
    sum->reached_in_grace += part->reached_in_grace;
    sum->people += part->people;
    sum->checked += part->checked;
    sum->locked_out += part->locked_out;
    sum->jobs += part->jobs;
    sum->failed_jobs += part->failed_jobs;
    sum->longest_wait = REEVE_MAX(sum->longest_wait, part->longest_wait);
    sum->calm_after = REEVE_MAX(sum->calm_after, part->calm_after);
}
