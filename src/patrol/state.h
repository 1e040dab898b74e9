/* What the files of the daemon's half of the patrol share. */
#pragma once

#include <event2/bufferevent.h>
#include <sys/queue.h>

#include "daemon/notifier.h"
#include "patrol/ledger.h"
#include "patrol/task.h"

typedef struct reeve_patrol reeve_patrol;

/* A component, of which the daemon knows no path, user or command. It outlives reloads. */
typedef struct reeve_member {
    TAILQ_ENTRY(reeve_member) link; /* in the queue while it waits for a task and runs none */
    uint32_t number;                /* in the scheduler */
    unsigned wanted;                /* bit n stands for task n */
    reeve_task running;             /* REEVE_TASKS for none */
    reeve_task confirms;            /* the task that the next probe follows, or REEVE_TASKS */
    reeve_time probe_began;
    uint32_t alerts; /* since its row was last written */
    bool has_repair;
    bool is_scheduled; /* it holds one of the tick's slots */
    bool is_witness;   /* it is probed to learn whether a finding is an update */
    bool is_held;      /* its finding waits for the witnesses */
    bool is_shared, is_handed_over;
    bool withholds_repair;           /* for what its latest probe found */
    reeve_digest accepted_elsewhere; /* findings that its next probe may accept */
    reeve_time accepted_elsewhere_at;
    char name[];
} reeve_member;

struct reeve_patrol {
    reeve_db *db;
    pid_t runner;
    int socket;
    struct bufferevent *link; /* NULL until attached, and once the runner is lost */
    struct event *tick_timer, *request_timer;
    reeve_notifier *notifier;
    struct reeve_trainer *trainer;
    reeve_db *(*store)(void *user);
    void *user;
    reeve_time complained_at;

    reeve_member **members; /* sorted by name */
    uint32_t member_count;
    json_t *sites; /* from a server name in lower case to its members' numbers */
    uint32_t budget, mass_update;
    reeve_time tick;
    int64_t ticks;
    struct reeve_scheduler *scheduler; /* NULL without members */

    TAILQ_HEAD(, reeve_member) queue;
    uint32_t running, scheduled, witnesses;
    bool may_hold; /* some member may be held */
    bool has_ticked;

    json_t *peers; /* the shares of the other nodes that have the same shared components */
    json_int_t shared_names;
    uint32_t seat;
};

/* members.c */
REEVE_MUST_CHECK bool reeve_members_adopt(reeve_patrol *patrol, json_t *description,
                                          reeve_error *error);

/* Closes and announces the incidents of components that are gone. It needs the notifier. */
void reeve_members_close_left(reeve_patrol *patrol);
void reeve_members_free(reeve_patrol *patrol);
reeve_member *reeve_member_find(const reeve_patrol *patrol, const char *name);

/* pacing.c: the scheduler, and its memory in the ledger. */
REEVE_MUST_CHECK bool reeve_pacing_start(reeve_patrol *patrol, json_t *description,
                                         reeve_error *error);
void reeve_pacing_stop(reeve_patrol *patrol);
void reeve_pacing_tick(reeve_patrol *patrol);
void reeve_pacing_begin(reeve_patrol *patrol, reeve_member *member);
void reeve_pacing_end(reeve_patrol *patrol, reeve_member *member, bool is_new, bool is_unknown);
void reeve_pacing_alert(reeve_patrol *patrol, reeve_member *member);

/* dispatch.c: at most `budget` tasks run at once, and one for each member. */
void reeve_dispatch_want(reeve_patrol *patrol, reeve_member *member, reeve_task task, bool first);
void reeve_dispatch_forget(reeve_patrol *patrol, reeve_member *member);
void reeve_dispatch_take_requests(reeve_patrol *patrol);
void reeve_dispatch_take_answer(reeve_patrol *patrol, json_t *answer);
void reeve_dispatch_run(reeve_patrol *patrol);

/* results.c: what an answer of the runner means for the component. */
void reeve_result_of_probe(reeve_patrol *patrol, reeve_member *member, json_t *answer);
void reeve_result_of_baseline(reeve_patrol *patrol, reeve_member *member, json_t *answer);
void reeve_result_of_action(reeve_patrol *patrol, reeve_member *member, reeve_task task,
                            json_t *answer);

/* response.c: what is done about an incident. Returns whether it looks like a break-in. */
bool reeve_respond(reeve_patrol *patrol, reeve_member *member, reeve_incident *incident,
                   json_t *suspects);
void reeve_respond_to_held(reeve_patrol *patrol);

/* Records that the repair begins; false if it no longer should. */
bool reeve_respond_begin_repair(reeve_patrol *patrol, reeve_member *member);

/* sharing.c: whether a scheduled probe is another node's to make. */
bool reeve_sharing_leaves_to_peer(reeve_patrol *patrol, reeve_member *member);

/* Whether the repair is a peer's, or this node's baseline may have fallen behind a peer's. */
bool reeve_sharing_withholds_repair(reeve_patrol *patrol, const reeve_member *member);

/* announce.c: the notifications. */
void reeve_announce_finding(reeve_patrol *patrol, const reeve_member *member,
                            const reeve_incident *incident);
void reeve_announce_update(reeve_patrol *patrol, const reeve_incident *incident, int64_t update);
void reeve_announce_failed_repair(reeve_patrol *patrol, const reeve_incident *incident);
void reeve_announce_left(reeve_patrol *patrol, const reeve_incident *incident);
void reeve_announce_failing_probe(reeve_patrol *patrol, const reeve_member *member, json_t *notes);
void reeve_announce_trouble(reeve_patrol *patrol, const char *text);

/* crossing.c: where patrol and filter meet. This tells the filter of the writers of incidents that
 * have stood for a while. */
void reeve_crossing_blame(reeve_patrol *patrol);

void reeve_crossing_add_writers(reeve_patrol *patrol, int64_t incident, json_t *details);
