/* Notices what has happened to the daemon's files and to the clock, and puts it right. */
#include <stdlib.h>

#include "daemon/parts.h"
#include "filter/clock_step.h"
#include "filter/saving.h"
#include "system/clock.h"

static void tell_of_removal(reeve_daemon *daemon, bool has_new_nginx)
{
    reeve_troubles_tell(&daemon->troubles, REEVE_TROUBLE_REMOVAL,
                        "files in the state folder %s were removed; the store has been written "
                        "again%s%s",
                        daemon->home.path,
                        has_new_nginx ? "; nginx is replaced, and loses its visits and blocks" : "",
                        daemon->home.ledger ? "; the patrol takes any lost baseline anew from "
                                              "its site as that is now"
                                            : "");
}

void reeve_daemon_tell_of_start(reeve_daemon *daemon)
{
    reeve_start_cause cause = daemon->options->cause;
    if (cause == REEVE_START_AFTER_REMOVAL || cause == REEVE_START_WITH_NEW_NGINX) {
        tell_of_removal(daemon, cause == REEVE_START_WITH_NEW_NGINX);
    } else if (cause == REEVE_START_AFTER_HANG) {
        reeve_troubles_tell(&daemon->troubles, REEVE_TROUBLE_RESTART,
                            "the daemon before this one was stopped or stuck, and was replaced");
    } else if (daemon->home.follows_crash) {
        reeve_troubles_tell(&daemon->troubles, REEVE_TROUBLE_RESTART,
                            "the daemon before this one crashed or was killed, which cost a few "
                            "seconds of learning; the system's log may say why");
    }
}

void reeve_daemon_mend_files(reeve_daemon *daemon)
{
    reeve_error error;
    bool was_damaged = reeve_home_is_damaged(&daemon->home);
    bool housed = reeve_home_mend(&daemon->home, &error);
    reeve_troubles_note(&daemon->troubles, REEVE_TROUBLE_STATE_FOLDER, housed, &error);
    if (housed && was_damaged) {
        tell_of_removal(daemon, false);
    }
    bool linked = reeve_link_mend(&daemon->link, &error);
    if (!linked && daemon->options->runs_nginx) {
        reeve_error_set(
            &error,
            "the link to nginx was removed; `serve` makes it again as soon as it can write to %s",
            daemon->home.path);
    }
    reeve_troubles_note(&daemon->troubles, REEVE_TROUBLE_LINK_FOLDER, linked, &error);
    if (!housed || !linked) {
        reeve_patrol_ask_for_folders(daemon->patrol);
    }
    if (linked && reeve_link_model_is_damaged(&daemon->link)) {
        reeve_troubles_tell(&daemon->troubles, REEVE_TROUBLE_MODEL_CHANGED,
                            "another program changed or removed the model in %s; nginx keeps the "
                            "last good one until it is published again",
                            daemon->link.name);
        daemon->must_publish = true;
    }
}

static void follow_clock(reeve_daemon *daemon, reeve_time step)
{
    reeve_trainer_follow_clock(daemon->trainer, step);
    daemon->has_unsaved_learning = true;
    daemon->save_due = 0;
    reeve_troubles_tell(&daemon->troubles, REEVE_TROUBLE_CLOCK,
                        "the system's clock was set %s by %lld s; alarms and blocks go on, but "
                        "overrides, clearances and stored visits end by the new date",
                        step < 0 ? "back" : "forward",
                        (llabs(step) + REEVE_SECOND / 2) / REEVE_SECOND);
}

reeve_time reeve_daemon_now(reeve_daemon *daemon)
{
    reeve_time step = reeve_clock_offset() - daemon->clock_offset;
    daemon->clock_offset += step;
    if (llabs(step) >= REEVE_CLOCK_STEP_LEAST) {
        follow_clock(daemon, step);
    }
    return reeve_clock_now();
}
