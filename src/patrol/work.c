/*
 * The patrol's turns in the daemon's loop. Each is one transaction that does all that is due. If
 * another program holds the ledger the turn is put off, since the filter's work must not wait.
 */
#include <event2/buffer.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "patrol/state.h"
#include "system/clock.h"
#include "system/json.h"

#define WORK_INTERVAL ((reeve_time)200)
#define LOCK_RETRY ((reeve_time)20)
#define LOCK_PATIENCE (3 * REEVE_SECOND)
#define START_RETRY (2 * REEVE_SECOND)
#define TIMER_EARLY_MOST ((reeve_time)250) /* by the fleet's clock */
#define FIRST_TICK_MOST (2 * REEVE_SECOND) /* for a web server that starts after us */
#define REPLACEMENT_SHOWN_FOR (10 * REEVE_MINUTE)

static const char locked[] = "another program keeps " REEVE_LEDGER_FILE " locked, so nothing is "
                             "probed until its transaction ends";
static const char replaced[] = "the runner was killed and has been replaced; the probes that were "
                               "under way failed";
static const char lost[] = "the runner and its spare have ended, so nothing is probed until "
                           "Portreeve is restarted; `serve` and the systemd unit do that by "
                           "themselves";

static void arm(struct event *timer, reeve_time delay)
{
    event_add(timer, &(struct timeval){delay / REEVE_SECOND, delay % REEVE_SECOND * 1000});
}

static bool is_description(const json_t *message, reeve_error *error)
{
    const char *refusal = json_string_value(json_object_get(message, "error"));
    return (message && !refusal) ||
           REEVE_FAIL(error, "%s", refusal ? refusal : "the patrol's runner ended as it began");
}

static void take_reload(reeve_patrol *patrol, json_t *message)
{
    reeve_error error;
    reeve_time tick = patrol->tick;
    if (!is_description(message, &error) || !reeve_members_adopt(patrol, message, &error)) {
        reeve_error_set(&error, "the earlier components stay in force: %s", error.text);
        reeve_announce_lasting_trouble(patrol, error.text);
    } else if (patrol->unrecorded_start) {
        json_decref(patrol->unrecorded_start);
        patrol->unrecorded_start = json_incref(message);
    }
    patrol->must_close_left = true;
    if (patrol->tick != tick) {
        arm(patrol->tick_timer, patrol->tick);
    }
}

static void take_successor(reeve_patrol *patrol, json_int_t id)
{
    if (patrol->runner > 0) {
        waitpid(patrol->runner, NULL, 0);
        patrol->runner = 0;
    }
    evbuffer_add_printf(bufferevent_get_output(patrol->link), REEVE_RUNNER_RESUME " %lld\n", id);
    patrol->replacement_shown_until = reeve_clock_steady() + REPLACEMENT_SHOWN_FOR;
    reeve_announce_trouble(patrol, replaced);
    reeve_dispatch_fail_running(patrol, "the runner was killed");
}

static void take_message(reeve_patrol *patrol, json_t *message)
{
    if (json_object_get(message, "component")) {
        reeve_dispatch_take_answer(patrol, message);
    } else if (json_object_get(message, "successor")) {
        take_successor(patrol, reeve_json_get_integer(message, "successor"));
    } else if (message) {
        take_reload(patrol, message);
    }
}

/* A line that is no JSON is what a killed runner had begun. */
static void take_messages(reeve_patrol *patrol)
{
    struct evbuffer *input = bufferevent_get_input(patrol->link);
    for (char *line; (line = evbuffer_readln(input, NULL, EVBUFFER_EOL_LF)); free(line)) {
        json_t *message = json_loads(line, 0, NULL);
        take_message(patrol, message);
        json_decref(message);
    }
}

/* A fleet's nodes tick together, since each tick's slots are dealt among them by its number. */
static void tick(reeve_patrol *patrol)
{
    reeve_time now = reeve_clock_now() - patrol->clock_lead;
    reeve_time number = (now + REEVE_MIN(patrol->tick / 4, TIMER_EARLY_MOST)) / patrol->tick;
    bool has_peers = json_object_size(patrol->peers) > 0;
    arm(patrol->tick_timer, has_peers ? (number + 1) * patrol->tick - now : patrol->tick);
    patrol->is_tick_due = false;
    patrol->has_ticked = true;
    reeve_pacing_tick(patrol, (uint64_t)number);
    reeve_crossing_blame(patrol);
}

/* Orders reach the runner only after the commit, since the link is written by the event loop. */
static void do_what_is_due(reeve_patrol *patrol)
{
    take_messages(patrol);
    if (patrol->must_close_left) {
        patrol->must_close_left = false;
        reeve_members_close_left(patrol);
    }
    if (patrol->is_tick_due) {
        tick(patrol);
    }
    if (!patrol->unrecorded_start) {
        reeve_dispatch_take_requests(patrol);
    }
    reeve_division_review(patrol);
    reeve_respond_to_held(patrol);
    reeve_dispatch_run(patrol);
}

/*
 * A request from before a restart is dropped: the state that it meant may be gone. A full disk must
 * not keep the filter's daemon from starting, so this is tried again until the ledger takes it.
 */
static bool record_start(reeve_patrol *patrol, reeve_error *error)
{
    reeve_db_run(patrol->db, "DELETE FROM requests", NULL);
    reeve_db_run(patrol->db, "UPDATE patrol SET has_runner = 1", NULL);
    bool is_taken = reeve_members_adopt(patrol, patrol->unrecorded_start, error);
    patrol->start_due = reeve_clock_steady() + START_RETRY;
    patrol->must_close_left = true;
    if (reeve_db_finish(patrol->db, &patrol->start_fault)) {
        json_decref(patrol->unrecorded_start);
        patrol->unrecorded_start = NULL;
        patrol->start_fault.text[0] = '\0';
    }
    return is_taken;
}

static bool is_locked_for_long(const reeve_patrol *patrol)
{
    return patrol->locked_since && reeve_clock_steady() - patrol->locked_since >= LOCK_PATIENCE;
}

static bool take_ledger(reeve_patrol *patrol)
{
    if (reeve_db_begin_if_free(patrol->db)) {
        patrol->locked_since = 0;
        return true;
    }
    patrol->locked_since = patrol->locked_since ? patrol->locked_since : reeve_clock_steady();
    if (is_locked_for_long(patrol)) {
        reeve_announce_trouble(patrol, locked);
    }
    arm(patrol->work_timer, is_locked_for_long(patrol) ? WORK_INTERVAL : LOCK_RETRY);
    return false;
}

static void work(reeve_patrol *patrol)
{
    reeve_error error;
    if (!take_ledger(patrol)) {
        return;
    }
    if (!patrol->link) {
        reeve_db_run(patrol->db, "UPDATE patrol SET has_runner = 0, trouble = ?",
                     REEVE_DB_VALUES(REEVE_DB_TEXT(lost)));
    } else if (patrol->unrecorded_start && reeve_clock_steady() >= patrol->start_due) {
        record_start(patrol, &error);
        arm(patrol->work_timer, 0);
        return;
    } else {
        do_what_is_due(patrol);
    }
    if (!reeve_db_finish(patrol->db, &error)) {
        reeve_announce_trouble(patrol, error.text);
    }
    if (patrol->link && (patrol->member_count > 0 || patrol->unrecorded_start)) {
        arm(patrol->work_timer, WORK_INTERVAL);
    }
}

static void on_work_due(evutil_socket_t unused, short what, void *patrol)
{
    (void)unused, (void)what;
    work(patrol);
}

static void on_tick_due(evutil_socket_t unused, short what, void *user)
{
    (void)unused, (void)what;
    reeve_patrol *patrol = user;
    patrol->is_tick_due = true;
    work(patrol);
}

/* libevent reads 4 kB at a time, so a search from the start would be quadratic in a long line. */
static void on_readable(struct bufferevent *link, void *patrol)
{
    struct evbuffer *input = bufferevent_get_input(link);
    struct evbuffer_ptr last;
    evbuffer_ptr_set(input, &last, evbuffer_get_length(input) - 1, EVBUFFER_PTR_SET);
    if (evbuffer_search_eol(input, &last, NULL, EVBUFFER_EOL_LF).pos >= 0) {
        work(patrol);
    }
}

static void on_link_lost(struct bufferevent *link, short what, void *user)
{
    (void)what;
    reeve_patrol *patrol = user;
    bufferevent_free(link);
    patrol->link = NULL;
    event_del(patrol->tick_timer);
    reeve_announce_at_once(patrol, lost);
    work(patrol);
}

bool reeve_work_take_start(reeve_patrol *patrol, json_t *description, reeve_error *error)
{
    patrol->unrecorded_start = description;
    return is_description(description, error) &&
           (!reeve_db_begin_if_free(patrol->db) || record_start(patrol, error));
}

void reeve_work_begin(reeve_patrol *patrol, struct event_base *events)
{
    evutil_make_socket_nonblocking(patrol->socket);
    patrol->link = bufferevent_socket_new(events, patrol->socket, 0);
    bufferevent_setcb(patrol->link, on_readable, NULL, on_link_lost, patrol);
    bufferevent_enable(patrol->link, EV_READ);
    patrol->tick_timer = evtimer_new(events, on_tick_due, patrol);
    patrol->work_timer = evtimer_new(events, on_work_due, patrol);
    arm(patrol->tick_timer, REEVE_MIN(patrol->tick, FIRST_TICK_MOST));
    arm(patrol->work_timer, 0);
}

const char *reeve_work_trouble(const reeve_patrol *patrol)
{
    if (is_locked_for_long(patrol)) {
        return locked;
    }
    if (patrol->start_fault.text[0]) {
        return patrol->start_fault.text;
    }
    return reeve_clock_steady() < patrol->replacement_shown_until ? replaced : NULL;
}
