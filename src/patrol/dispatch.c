/* Hands tasks to the runner within the budget, and sees the operator's requests through. */
#include <event2/buffer.h>

#include "patrol/state.h"
#include "system/clock.h"
#include "system/json.h"

static bool is_queued(const reeve_member *member)
{
    return member->wanted != 0 && member->running == REEVE_TASKS;
}

static void enqueue(reeve_patrol *patrol, reeve_member *member, bool first)
{
    if (is_queued(member) && first) {
        TAILQ_INSERT_HEAD(&patrol->queue, member, link);
    } else if (is_queued(member)) {
        TAILQ_INSERT_TAIL(&patrol->queue, member, link);
    }
}

static void dequeue(reeve_patrol *patrol, reeve_member *member)
{
    if (is_queued(member)) {
        TAILQ_REMOVE(&patrol->queue, member, link);
    }
}

void reeve_dispatch_want(reeve_patrol *patrol, reeve_member *member, reeve_task task, bool first)
{
    bool moves = first || !is_queued(member);
    if (moves) {
        dequeue(patrol, member);
    }
    member->wanted |= 1U << task;
    if (moves) {
        enqueue(patrol, member, first);
    }
}

static void advance_requests(reeve_db *db, const char *component, const char *from, const char *to)
{
    reeve_db_run(db, "UPDATE requests SET stage = ? WHERE stage = ? AND component = ?",
                 REEVE_DB_VALUES(REEVE_DB_TEXT(to), REEVE_DB_TEXT(from), REEVE_DB_TEXT(component)));
}

void reeve_dispatch_forget(reeve_patrol *patrol, reeve_member *member)
{
    dequeue(patrol, member);
    patrol->scheduled -= member->is_scheduled;
    patrol->witnesses -= member->is_witness;
    advance_requests(patrol->db, member->name, "taken", "done");
    advance_requests(patrol->db, member->name, "begun", "done");
}

void reeve_dispatch_take_requests(reeve_patrol *patrol)
{
    json_t *rows = reeve_db_json(
        patrol->db, "SELECT DISTINCT component FROM requests WHERE stage = 'asked'", NULL);
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row) {
        const char *name = reeve_json_get_text(row, "component");
        reeve_member *member = reeve_member_find(patrol, name);
        advance_requests(patrol->db, name, "asked", member ? "taken" : "done");
        if (member) {
            reeve_dispatch_want(patrol, member, REEVE_TASK_PROBE, false);
        }
    }
    json_decref(rows);
}

/* A request ends with the last step that followed from its probe. Later ones start afresh. */
static void finish_requests(reeve_patrol *patrol, reeve_member *member)
{
    if (member->confirms == REEVE_TASKS &&
        !(member->wanted & (1U << REEVE_TASK_ACCEPT | 1U << REEVE_TASK_REPAIR))) {
        advance_requests(patrol->db, member->name, "begun", "done");
        advance_requests(patrol->db, member->name, "taken", "asked");
    }
}

static void start(reeve_patrol *patrol, reeve_member *member)
{
    reeve_task task = (reeve_task)__builtin_ctz(member->wanted);
    dequeue(patrol, member);
    member->wanted &= ~(1U << task);
    if (task == REEVE_TASK_REPAIR && !reeve_respond_begin_repair(patrol, member)) {
        enqueue(patrol, member, true);
        finish_requests(patrol, member);
        return;
    }
    if (task == REEVE_TASK_PROBE) {
        member->wanted &= ~(1U << REEVE_TASK_BASELINE);
        reeve_pacing_begin(patrol, member);
        if (member->confirms == REEVE_TASKS) {
            advance_requests(patrol->db, member->name, "taken", "begun");
        }
    }
    member->running = task;
    member->probe_began = reeve_clock_now();
    patrol->running++;
    evbuffer_add_printf(bufferevent_get_output(patrol->link), "%s %s\n", reeve_task_names[task],
                        member->name);
}

void reeve_dispatch_run(reeve_patrol *patrol)
{
    while (patrol->link && patrol->has_ticked && patrol->running < patrol->budget &&
           !TAILQ_EMPTY(&patrol->queue)) {
        start(patrol, TAILQ_FIRST(&patrol->queue));
    }
}

void reeve_dispatch_take_answer(reeve_patrol *patrol, json_t *answer)
{
    patrol->running--;
    reeve_member *member =
        reeve_member_find(patrol, json_string_value(json_object_get(answer, "component")));
    if (!member || member->running == REEVE_TASKS) {
        return;
    }
    reeve_task task = member->running;
    member->running = REEVE_TASKS;
    enqueue(patrol, member,
            member->is_witness || (member->is_scheduled && task != REEVE_TASK_PROBE));
    if (task == REEVE_TASK_PROBE) {
        reeve_result_of_probe(patrol, member, answer);
        finish_requests(patrol, member);
    } else if (task == REEVE_TASK_BASELINE) {
        reeve_result_of_baseline(patrol, member, answer);
    } else {
        reeve_result_of_action(patrol, member, task, answer);
    }
}

void reeve_dispatch_fail_running(reeve_patrol *patrol, const char *cause)
{
    for (uint32_t n = 0; n < patrol->member_count; n++) {
        const reeve_member *member = patrol->members[n];
        if (member->running != REEVE_TASKS) {
            json_t *answer = json_pack("{ss ss}", "component", member->name, "error", cause);
            reeve_dispatch_take_answer(patrol, answer);
            json_decref(answer);
        }
    }
    patrol->running = 0; /* some may have been of members that have left */
}
