#include "daemon/notifier.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/delivery.h"
#include "store/backlog.h"
#include "system/clock.h"
#include "system/json.h"
#include "system/memory.h"

#define DELIVERY_TIMEOUT (20 * REEVE_SECOND)
#define EXIT_ALLOWANCE REEVE_SECOND /* for a child that timed out to say whether it got a 2xx */
#define RETRY_DELAY_FIRST (2 * REEVE_SECOND)
#define RETRY_DELAY_MOST (5 * REEVE_MINUTE)
#define RETRIED_FOR REEVE_DAY
#define CLOSING_PATIENCE (REEVE_SECOND / 2)

enum {
    RETRY_DELAY_GROWTH = 4,
    CLOSING_POLL_MICROSECONDS = 10000
};

typedef struct {
    reeve_backlog backlog; /* its first is the one being delivered */
    pid_t child;
    reeve_time retry_delay;
    reeve_time due; /* when to end the child, or else to start the next */
} courier;

struct reeve_notifier {
    const reeve_config *config;
    reeve_troubles *troubles;
    reeve_db *db;
    courier couriers[REEVE_CHANNELS];
};

static bool is_recent(const json_t *message)
{
    char oldest[REEVE_TIME_TEXT_SIZE];
    return strcmp(reeve_json_get_text(message, "time"),
                  reeve_clock_format(reeve_clock_now() - RETRIED_FOR, oldest)) >= 0;
}

static void collect(reeve_notifier *notifier, reeve_channel channel, reeve_time now)
{
    courier *self = &notifier->couriers[channel];
    if (now >= self->due) {
        kill(-self->child, SIGKILL);
    }
    int status = 0;
    if (waitpid(self->child, &status, WNOHANG) == 0) {
        return;
    }
    reeve_error error;
    reeve_delivery_describe(channel, status, &error);
    reeve_troubles_note(notifier->troubles,
                        channel == REEVE_CHANNEL_WEBHOOK ? REEVE_TROUBLE_WEBHOOK
                                                         : REEVE_TROUBLE_COMMAND,
                        status == 0, &error);
    if (status != 0 && reeve_delivery_may_be_repeated(channel, status) &&
        is_recent(self->backlog.entries[0].message)) {
        reeve_time longer = REEVE_MIN(RETRY_DELAY_GROWTH * self->retry_delay, RETRY_DELAY_MOST);
        self->retry_delay = REEVE_MAX(longer, RETRY_DELAY_FIRST);
    } else {
        reeve_backlog_remove_first(&self->backlog);
        self->retry_delay = 0;
    }
    self->child = 0;
    self->due = now + self->retry_delay;
}

static void start(reeve_notifier *notifier, reeve_channel channel, reeve_time now)
{
    courier *self = &notifier->couriers[channel];
    if (!reeve_channel_is_configured(channel, notifier->config)) {
        reeve_backlog_clear(&self->backlog);
        return;
    }
    pid_t child = reeve_delivery_start(channel, notifier->config, self->backlog.entries[0].message,
                                       DELIVERY_TIMEOUT);
    self->child = REEVE_MAX(child, 0);
    self->due = now + DELIVERY_TIMEOUT + EXIT_ALLOWANCE;
}

void reeve_notifier_tick(reeve_notifier *notifier, reeve_time now)
{
    for (reeve_channel channel = 0; channel < REEVE_CHANNELS; channel++) {
        courier *self = &notifier->couriers[channel];
        if (self->child > 0) {
            collect(notifier, channel, now);
        }
        if (self->child == 0 && self->backlog.count > 0 && now >= self->due) {
            start(notifier, channel, now);
        }
        reeve_backlog_save(&self->backlog, notifier->db);
    }
}

void reeve_notifier_send(reeve_notifier *notifier, const char *event, const char *text,
                         json_t *details)
{
    char time[REEVE_TIME_TEXT_SIZE];
    json_t *message =
        json_pack("{ss ss so}", "event", event, "time", reeve_clock_format(reeve_clock_now(), time),
                  "text", reeve_json_text(text));
    json_object_update_missing_new(message, details);
    reeve_log("%s", text);
    for (reeve_channel channel = 0; channel < REEVE_CHANNELS; channel++) {
        if (reeve_channel_is_configured(channel, notifier->config)) {
            reeve_backlog_add(&notifier->couriers[channel].backlog, message);
            reeve_backlog_save(&notifier->couriers[channel].backlog, notifier->db);
        }
    }
    json_decref(message);
}

reeve_notifier *reeve_notifier_new(reeve_db *db, reeve_troubles *troubles)
{
    reeve_notifier *notifier = reeve_allocate(sizeof *notifier);
    notifier->db = db;
    notifier->troubles = troubles;
    for (reeve_channel channel = 0; channel < REEVE_CHANNELS; channel++) {
        notifier->couriers[channel].backlog.channel = reeve_channel_name(channel);
        reeve_backlog_load(&notifier->couriers[channel].backlog, db);
    }
    reeve_error error;
    reeve_troubles_note(troubles, REEVE_TROUBLE_STORE, reeve_db_finish(db, &error), &error);
    return notifier;
}

void reeve_notifier_configure(reeve_notifier *notifier, const reeve_config *config)
{
    notifier->config = config;
    /* The operator may have corrected what a retry waits for. */
    for (courier *self = notifier->couriers; self < notifier->couriers + REEVE_CHANNELS; self++) {
        self->due = self->child > 0 ? self->due : 0;
    }
}

static bool is_delivering(const reeve_notifier *notifier)
{
    return notifier->couriers[REEVE_CHANNEL_WEBHOOK].child > 0 ||
           notifier->couriers[REEVE_CHANNEL_COMMAND].child > 0;
}

void reeve_notifier_free(reeve_notifier *notifier)
{
    if (!notifier) {
        return;
    }
    reeve_time deadline = reeve_clock_steady() + CLOSING_PATIENCE;
    reeve_notifier_tick(notifier, reeve_clock_steady());
    while (is_delivering(notifier) && reeve_clock_steady() < deadline) {
        usleep(CLOSING_POLL_MICROSECONDS);
        reeve_notifier_tick(notifier, reeve_clock_steady());
    }
    for (courier *self = notifier->couriers; self < notifier->couriers + REEVE_CHANNELS; self++) {
        if (self->child > 0) {
            kill(-self->child, SIGKILL);
            waitpid(self->child, NULL, 0);
        }
        reeve_backlog_clear(&self->backlog);
    }
    free(notifier);
}
