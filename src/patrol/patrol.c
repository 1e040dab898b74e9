#include "patrol/patrol.h"

#include <event2/buffer.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/trouble.h"
#include "patrol/report.h"
#include "patrol/runner.h"
#include "patrol/state.h"
#include "system/json.h"
#include "system/memory.h"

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
    return patrol->db && reeve_work_take_start(patrol, await_description(patrol->socket), error);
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
    reeve_work_begin(patrol, host->events);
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
    reeve_error error;
    json_t *summary = reeve_report_summary(patrol->db);
    const char *trouble =
        reeve_db_finish(patrol->db, &error) ? reeve_work_trouble(patrol) : error.text;
    if (trouble) {
        json_array_insert_new(json_object_get(summary, "warnings"), 0, reeve_json_text(trouble));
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
        event_free(patrol->work_timer);
    }
    if (patrol->socket >= 0) {
        shutdown(patrol->socket, SHUT_RDWR);
        close(patrol->socket);
    }
    if (patrol->runner > 0) {
        waitpid(patrol->runner, NULL, 0);
    }
    if (patrol->db) {
        reeve_error error;
        reeve_db_begin(patrol->db, REEVE_DB_QUICK);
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
