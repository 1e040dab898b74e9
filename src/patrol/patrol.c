#include "patrol/patrol.h"

#include <event2/buffer.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/trouble.h"
#include "patrol/report.h"
#include "patrol/runner.h"
#include "patrol/state.h"
#include "system/clock.h"
#include "system/json.h"
#include "system/memory.h"

enum {
    REQUEST_INTERVAL_MS = 200,
    START_RETRY_MS = 2000,
    TIMER_EARLY_MS = 250,     /* at most, by the fleet's clock */
    FIRST_TICK_MOST_MS = 2000 /* time for the web server, which may start after us, to come up */
};

static void arm(struct event *timer, reeve_time delay)
{
    event_add(timer, &(struct timeval){delay / REEVE_SECOND, delay % REEVE_SECOND * 1000});
}

static void begin_work(reeve_patrol *patrol)
{
    reeve_db_begin(patrol->db, REEVE_DB_QUICK);
}

static void commit(reeve_patrol *patrol)
{
    reeve_error error;
    if (!reeve_db_finish(patrol->db, &error)) {
        reeve_announce_trouble(patrol, error.text);
    }
}

/* Orders reach the runner only after this commit, since the link is written by the event loop. */
static void finish_work(reeve_patrol *patrol)
{
    reeve_dispatch_run(patrol);
    commit(patrol);
}

static void show_trouble(reeve_patrol *patrol, const char *text)
{
    reeve_db_run(patrol->db, "UPDATE patrol SET trouble = ?", REEVE_DB_VALUES(REEVE_DB_TEXT(text)));
    patrol->complained_at = 0;
    reeve_announce_trouble(patrol, text);
}

static bool take_description(reeve_patrol *patrol, json_t *message, reeve_error *error)
{
    const char *refusal = json_string_value(json_object_get(message, "error"));
    if (!message || refusal) {
        return REEVE_FAIL(error, "%s", refusal ? refusal : "the patrol's runner ended as it began");
    }
    return reeve_members_adopt(patrol, message, error);
}

static void take_message(reeve_patrol *patrol, json_t *message)
{
    reeve_error error;
    reeve_time tick = patrol->tick;
    if (json_object_get(message, "component")) {
        reeve_dispatch_take_answer(patrol, message);
    } else if (json_object_get(message, "trouble")) {
        show_trouble(patrol, reeve_json_get_text(message, "trouble"));
    } else if (take_description(patrol, message, &error)) {
        if (patrol->unrecorded_start) {
            json_decref(patrol->unrecorded_start);
            patrol->unrecorded_start = json_incref(message);
        }
        reeve_members_close_left(patrol);
        reeve_respond_to_held(patrol);
    } else {
        reeve_error_set(&error, "the earlier components stay in force: %s", error.text);
        show_trouble(patrol, error.text);
    }
    if (patrol->tick != tick) {
        arm(patrol->tick_timer, patrol->tick);
    }
}

static json_t *next_message(struct evbuffer *input)
{
    char *line = evbuffer_readln(input, NULL, EVBUFFER_EOL_LF);
    json_t *message = line ? json_loads(line, 0, NULL) : NULL;
    free(line);
    return message;
}

static void on_readable(struct bufferevent *link, void *user)
{
    for (json_t *message; (message = next_message(bufferevent_get_input(link)));) {
        begin_work(user);
        take_message(user, message);
        finish_work(user);
        json_decref(message);
    }
}

static void on_link_lost(struct bufferevent *link, short what, void *user)
{
    (void)what;
    reeve_patrol *patrol = user;
    bufferevent_free(link);
    patrol->link = NULL;
    event_del(patrol->tick_timer);
    event_del(patrol->request_timer);
    begin_work(patrol);
    reeve_db_run(patrol->db, "UPDATE patrol SET has_runner = 0", NULL);
    show_trouble(patrol, "the runner has ended, so nothing is probed until Portreeve is restarted; "
                         "`serve` and the systemd unit do that by themselves");
    finish_work(patrol);
}

/* A fleet's nodes tick together, since each tick's slots are dealt among them by its number. */
static uint64_t begin_tick(reeve_patrol *patrol)
{
    reeve_time now = reeve_clock_now() - patrol->clock_lead;
    reeve_time number = (now + REEVE_MIN(patrol->tick / 4, TIMER_EARLY_MS)) / patrol->tick;
    bool has_peers = json_object_size(patrol->peers) > 0;
    arm(patrol->tick_timer, has_peers ? (number + 1) * patrol->tick - now : patrol->tick);
    patrol->has_ticked = true;
    return (uint64_t)number;
}

/*
 * A request from before a restart is dropped: the state that it meant may be gone. A full disk must
 * not keep the filter's daemon from starting, so this is tried again until the ledger takes it.
 */
static bool record_start(reeve_patrol *patrol, reeve_error *error)
{
    begin_work(patrol);
    reeve_db_run(patrol->db, "DELETE FROM requests", NULL);
    reeve_db_run(patrol->db, "UPDATE patrol SET has_runner = 1", NULL);
    bool is_taken = take_description(patrol, patrol->unrecorded_start, error);
    if (reeve_db_finish(patrol->db, &patrol->start_fault)) {
        json_decref(patrol->unrecorded_start);
        patrol->unrecorded_start = NULL;
    }
    return is_taken;
}

static void on_tick(evutil_socket_t unused, short what, void *user)
{
    (void)unused, (void)what;
    reeve_patrol *patrol = user;
    begin_work(patrol);
    reeve_pacing_tick(patrol, begin_tick(patrol));
    reeve_crossing_blame(patrol);
    finish_work(patrol);
}

static void on_request_timer(evutil_socket_t unused, short what, void *user)
{
    (void)unused, (void)what;
    reeve_patrol *patrol = user;
    reeve_error ignored;
    arm(patrol->request_timer, patrol->unrecorded_start ? START_RETRY_MS : REQUEST_INTERVAL_MS);
    if (patrol->unrecorded_start) {
        record_start(patrol, &ignored);
    } else if (patrol->member_count > 0 && reeve_db_begin_if_free(patrol->db)) {
        reeve_dispatch_take_requests(patrol);
        reeve_division_review(patrol);
        reeve_respond_to_held(patrol);
        finish_work(patrol);
    }
}

static json_t *await_description(int socket)
{
    FILE *stream = fdopen(dup(socket), "r");
    json_t *message = NULL;
    char *line = NULL;
    size_t capacity = 0;
    if (stream && getline(&line, &capacity, stream) > 0) {
        message = json_loads(line, 0, NULL);
    }
    free(line);
    if (stream) {
        fclose(stream);
    }
    return message;
}

static bool start(reeve_patrol *patrol, const reeve_daemon_options *options, reeve_error *error)
{
    patrol->socket = reeve_runner_start(options, &patrol->runner, error);
    patrol->db = patrol->socket < 0
                     ? NULL
                     : reeve_ledger_open(options->config->state, &options->claim->account, error);
    if (!patrol->db) {
        return false;
    }
    patrol->unrecorded_start = await_description(patrol->socket);
    return record_start(patrol, error);
}

reeve_patrol *reeve_patrol_open(const reeve_daemon_options *options, reeve_error *error)
{
    reeve_patrol *patrol = reeve_allocate(sizeof *patrol);
    *patrol = (reeve_patrol){.socket = -1, .sites = json_object()};
    TAILQ_INIT(&patrol->queue);
    const reeve_config *config = options->config;
    bool is_needed = config->components.count > 0 || (config->file && options->reload) ||
                     reeve_ledger_exists(config->state);
    if (is_needed && !start(patrol, options, error)) {
        reeve_patrol_close(patrol);
        return NULL;
    }
    return patrol;
}

void reeve_patrol_attach(reeve_patrol *patrol, const reeve_patrol_host *host)
{
    if (patrol->socket < 0) {
        return;
    }
    patrol->notifier = host->notifier;
    patrol->trainer = host->trainer;
    patrol->store = host->store;
    patrol->user = host->user;
    evutil_make_socket_nonblocking(patrol->socket);
    patrol->link = bufferevent_socket_new(host->events, patrol->socket, 0);
    bufferevent_setcb(patrol->link, on_readable, NULL, on_link_lost, patrol);
    bufferevent_enable(patrol->link, EV_READ);
    patrol->tick_timer = evtimer_new(host->events, on_tick, patrol);
    patrol->request_timer = evtimer_new(host->events, on_request_timer, patrol);
    arm(patrol->tick_timer, REEVE_MIN(patrol->tick, FIRST_TICK_MOST_MS));
    arm(patrol->request_timer, REQUEST_INTERVAL_MS);
    begin_work(patrol);
    reeve_members_close_left(patrol);
    commit(patrol);
}

void reeve_patrol_reload(reeve_patrol *patrol)
{
    if (patrol->link) {
        evbuffer_add_printf(bufferevent_get_output(patrol->link), REEVE_RUNNER_RELOAD "\n");
    }
}

void reeve_patrol_ask_for_folders(reeve_patrol *patrol)
{
    if (patrol->link) {
        evbuffer_add_printf(bufferevent_get_output(patrol->link), REEVE_RUNNER_FOLDERS "\n");
    }
}

bool reeve_patrol_has_lost_runner(const reeve_patrol *patrol)
{
    return patrol->tick_timer && !patrol->link;
}

reeve_db *reeve_patrol_ledger(reeve_patrol *patrol)
{
    return patrol->db;
}

void reeve_patrol_add_status(reeve_patrol *patrol, json_t *status)
{
    if (!patrol->db) {
        return;
    }
    reeve_error error = patrol->start_fault;
    json_t *summary = reeve_report_summary(patrol->db);
    if (!reeve_db_finish(patrol->db, &error) || patrol->unrecorded_start) {
        json_object_set_new(summary, "warnings", json_pack("[o]", reeve_json_text(error.text)));
    }
    size_t index;
    json_t *text;
    json_array_foreach (json_object_get(summary, "warnings"), index, text) {
        json_array_append_new(json_object_get(status, "warnings"),
                              json_pack("{ss sO}", "name", "patrol", "text", text));
    }
    if (patrol->member_count > 0) {
        json_object_set(status, "patrol", summary);
    }
    json_decref(summary);
}

void reeve_patrol_close(reeve_patrol *patrol)
{
    if (!patrol) {
        return;
    }
    if (patrol->link) {
        bufferevent_free(patrol->link);
    }
    if (patrol->tick_timer) {
        event_free(patrol->tick_timer);
        event_free(patrol->request_timer);
    }
    if (patrol->socket >= 0) {
        shutdown(patrol->socket, SHUT_RDWR);
        close(patrol->socket);
        waitpid(patrol->runner, NULL, 0);
    }
    if (patrol->db) {
        reeve_error error;
        begin_work(patrol);
        reeve_pacing_stop(patrol);
        reeve_db_run(patrol->db, "UPDATE patrol SET has_runner = 0", NULL);
        if (!reeve_db_finish(patrol->db, &error)) {
            reeve_log("%s", error.text);
        }
    }
    reeve_db_close(patrol->db);
    reeve_members_free(patrol);
    json_decref(patrol->unrecorded_start);
    json_decref(patrol->sites);
    json_decref(patrol->peers);
    json_decref(patrol->lists);
    free(patrol->list.text);
    free(patrol);
}
