#include "filter/clock_step.h"

#include "filter/budget.h"
#include "filter/conduct.h"

static void move_member(void *member, reeve_member_type type, reeve_time step)
{
    reeve_time *time = type == REEVE_MEMBER_TIME ? member : NULL;
    reeve_second *second = type == REEVE_MEMBER_SECOND ? member : NULL;
    if (time && *time != 0) {
        *time = (reeve_time)((uint64_t)*time + (uint64_t)step); /* it may hold any bits */
    }
    if (second && *second != 0) {
        *second = (reeve_second)REEVE_MAX(*second + step / REEVE_SECOND, 1);
    }
}

void reeve_table_follow_clock(const reeve_table *table, const reeve_value_member *members,
                              reeve_time step)
{
    for (size_t place = 0; members && place < reeve_table_capacity(table); place++) {
        char *value = reeve_table_at(table, place);
        for (const reeve_value_member *member = members; value && member->name; member++) {
            move_member(value + member->offset, member->type, step);
        }
    }
    reeve_table_move_ranks(table, step / REEVE_SECOND);
}

void reeve_filter_follow_clock(reeve_filter *filter, reeve_time step)
{
    static const reeve_value_member conduct[] = {
        REEVE_MEMBER(reeve_conduct, updated, TIME),
        REEVE_MEMBER(reeve_conduct, rising_since, SECOND),
        REEVE_MEMBER(reeve_conduct, blocked_at, SECOND),
        REEVE_MEMBER(reeve_conduct, pardoned, SECOND),
        {0},
    };
    static const reeve_value_member budget[] = {REEVE_MEMBER(reeve_budget, updated, TIME), {0}};
    static const reeve_value_member visit[] = {
        REEVE_MEMBER(reeve_visit, first_seen, SECOND),
        REEVE_MEMBER(reeve_visit, record_since, SECOND),
        REEVE_MEMBER(reeve_visit, paged_at, SECOND),
        REEVE_MEMBER(reeve_visit, member_at, SECOND),
        REEVE_MEMBER(reeve_visit, partnered_at, SECOND),
        {0},
    };
    static const reeve_value_member mark[] = {
        {"since", 0, sizeof(reeve_second), REEVE_MEMBER_SECOND}, {0}};
    reeve_table_follow_clock(&filter->conducts, conduct, step);
    reeve_table_follow_clock(&filter->budgets, budget, step);
    reeve_table_follow_clock(&filter->visits, visit, step);
    reeve_table_follow_clock(&filter->marks, mark, step);
}
