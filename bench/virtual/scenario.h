/* The kinds of abuse, and the run that sets one of them among people and honest tools. */
#pragma once

#include "virtual/actor.h"

typedef enum {
    NAME_OWN,
    NAME_OF_A_BROWSER,
    NAME_MADE_UP
} virtual_naming;

typedef struct {
    const char *name;
    double most_reach; /* the target, as a share of its requests; 0 where none is set */
    virtual_software software;
    virtual_naming naming;
    virtual_errand errand;
    unsigned abilities;
    unsigned asks;     /* from each address; 0 for one address that goes on and on */
    unsigned feigners; /* if not 0, so many addresses that behave well before the abuse */
    bool shuffles, disguises, absent;
    bool crowd; /* no abuse: people who all come for the same few pages */
} virtual_scenario;

extern const virtual_scenario virtual_scenarios[];
extern const size_t virtual_scenario_count;

typedef struct {
    const virtual_scenario *scenario;
    const virtual_site *site;
    reeve_trainer_options trainer;
    bool no_beacon;
    unsigned nodes; /* behind a round-robin balancer; 0 counts as 1 */
    uint64_t seed;
    double abuse_rate, people_rate; /* asks and visits a second */
    reeve_time lead;                /* of calm before the abuse */
    reeve_time length;              /* of the abuse, after its grace */
} virtual_run;

typedef struct {
    double abusive, reached; /* requests, after the grace of 20 s or 500 requests */
    double reached_in_grace;
    double people, checked; /* people who differ from the abuse */
    double locked_out;      /* of all people */
    double jobs, failed_jobs;
    reeve_time longest_wait; /* of a person */
    reeve_time calm_after;
} virtual_result;

virtual_result scenario_run(const virtual_run *run);
void scenario_add(virtual_result *sum, const virtual_result *part);
