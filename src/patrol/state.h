/* What the files of the daemon's half of the patrol share. */
#pragma once

#include <event2/bufferevent.h>
#include <sys/queue.h>

#include "daemon/notifier.h"
#include "patrol/ledger.h"
#include "patrol/patrol.h"
#include "patrol/task.h"
#include "schedule/deal.h"

#define REEVE_NO_PLACE UINT32_MAX

/* A component, of which the daemon knows no path, user or command. It outlives reloads. */
typedef struct reeve_member {
    TAILQ_ENTRY(reeve_member) link; /* in the queue while it waits for a task and runs none */
    uint32_t number;                /* among the members */
    uint32_t place;                 /* in the scheduler, or REEVE_NO_PLACE */
    double cost;
    reeve_time longest_probe;
    unsigned wanted;     /* bit n stands for task n */
    reeve_task running;  /* REEVE_TASKS for none */
    reeve_task confirms; /* the task that the next probe follows, or REEVE_TASKS */
    reeve_time probe_began;
    uint32_t alerts; /* since its row was last written */
    bool has_repair;
    bool is_scheduled; /* it holds one of the tick's slots */
    bool is_witness;   /* it is probed to learn whether a finding is an update */
    bool is_held;      /* its finding waits for the witnesses */

    /* In a fleet: */
    uint64_t likeness;    /* 0 if no other node can have it */
    bool is_out_of_reach; /* it has no baseline yet, or its last probe failed */
    bool is_reached_by_peer;
    bool falls_to_peer;
    bool is_elsewhere; /* as its row says: it has not been probed since it was left to a peer */
    bool is_left;      /* and so is not scheduled here */
    reeve_time handed_over_at;
    bool withholds_repair;           /* for what its latest probe found */
    reeve_digest accepted_elsewhere; /* findings that its next probe may accept */
    reeve_time accepted_elsewhere_at;
    uint64_t last_followed; /* a hash of those findings */
    char name[];
} reeve_member;

struct reeve_patrol {
    reeve_db *db;
    pid_t runner; /* 0 once a spare, which is no child of ours, has taken its place */
    int socket;
    struct bufferevent *link; /* NULL until attached, and once the runner is lost */
    struct event *tick_timer, *work_timer;
    bool is_tick_due;
    bool must_close_left;
    reeve_notifier *notifier;
    struct reeve_trainer *trainer;
    reeve_db *(*store)(void *user);
    void *user;

    /* The times are the steady clock's. */
    reeve_time quiet_until;  /* no further trouble is sent before then */
    reeve_time locked_since; /* 0 unless another program holds the ledger */
    reeve_time replacement_shown_until;
    reeve_time loss_told_until;
    reeve_time start_due;
    json_t *unrecorded_start; /* the runner's description, until the ledger has taken it */
    reeve_error start_fault;

    reeve_member **members; /* sorted by name */
    uint32_t member_count;
    json_t *sites; /* from a server name in lower case to its members' numbers */
    uint32_t budget, mass_update;
    reeve_time tick;
    int64_t ticks;
    char scheduler_name[32];
    struct reeve_scheduler *scheduler; /* NULL without members to schedule */
    reeve_member **placed;             /* those members */
    reeve_deal deal;                   /* of the budget; a single node has it all */

    TAILQ_HEAD(, reeve_member) queue;
    uint32_t running, scheduled, witnesses;
    bool may_hold;        /* some member may be held */
    reeve_time hold_ends; /* unless 0, the witnesses are guesses and are awaited until then */
    bool has_ticked;

    /* In a fleet: */
    const char *node; /* NULL outside a fleet */
    uint32_t seat;
    json_t *peers, *lists; /* as last met */
    reeve_time clock_lead;
    reeve_patrol_list list;
    bool is_cut_off, must_divide;
    reeve_time divided_at;
};

/* work.c: begins to patrol, given the link to the runner. */
void reeve_work_begin(reeve_patrol *patrol, struct event_base *events);

/* Takes the runner's first description. False if that refuses the config. */
REEVE_MUST_CHECK bool reeve_work_take_start(reeve_patrol *patrol, json_t *description,
                                            reeve_error *error);

/* What is wrong that the ledger cannot hold; NULL if nothing is. */
const char *reeve_work_trouble(const reeve_patrol *patrol);

/* members.c */
REEVE_MUST_CHECK bool reeve_members_adopt(reeve_patrol *patrol, json_t *description,
                                          reeve_error *error);

/* Closes and announces the incidents of components that are gone. It needs the notifier. */
void reeve_members_close_left(reeve_patrol *patrol);
void reeve_members_free(reeve_patrol *patrol);
reeve_member *reeve_member_find(const reeve_patrol *patrol, const char *name);

/* pacing.c: the scheduler, and its memory in the ledger. */
REEVE_MUST_CHECK bool reeve_pacing_start(reeve_patrol *patrol, reeve_error *error);

/* Makes a scheduler for the members that are not left to a peer, under the present deal. */
REEVE_MUST_CHECK bool reeve_pacing_arrange(reeve_patrol *patrol, reeve_error *error);
void reeve_pacing_stop(reeve_patrol *patrol);
void reeve_pacing_tick(reeve_patrol *patrol, uint64_t number);
void reeve_pacing_begin(reeve_patrol *patrol, reeve_member *member);
void reeve_pacing_end(reeve_patrol *patrol, reeve_member *member, bool is_new, bool is_unknown);
void reeve_pacing_alert(reeve_patrol *patrol, reeve_member *member);

/* dispatch.c: at most `budget` tasks run at once, and one for each member. */
void reeve_dispatch_want(reeve_patrol *patrol, reeve_member *member, reeve_task task, bool first);
void reeve_dispatch_forget(reeve_patrol *patrol, reeve_member *member);
void reeve_dispatch_take_requests(reeve_patrol *patrol);
void reeve_dispatch_take_answer(reeve_patrol *patrol, json_t *answer);
void reeve_dispatch_run(reeve_patrol *patrol);
void reeve_dispatch_fail_running(reeve_patrol *patrol, const char *cause);

/* results.c: what an answer of the runner means for the component. */
void reeve_result_of_probe(reeve_patrol *patrol, reeve_member *member, json_t *answer);
void reeve_result_of_baseline(reeve_patrol *patrol, reeve_member *member, json_t *answer);
void reeve_result_of_action(reeve_patrol *patrol, reeve_member *member, reeve_task task,
                            json_t *answer);

/* respond.c: acts on an incident; true if it looks like a break-in. `answer` may be NULL. */
bool reeve_respond(reeve_patrol *patrol, reeve_member *member, reeve_incident *incident,
                   json_t *answer);
void reeve_respond_to_held(reeve_patrol *patrol);

/* Records that the repair begins; false if it no longer should. */
bool reeve_respond_begin_repair(reeve_patrol *patrol, reeve_member *member);

/* division.c: decides which members this node probes, and its deal. True if that has changed. */
bool reeve_division_make(reeve_patrol *patrol);

/* Does so and arranges the scheduler, if something has changed and it was not done just now. */
void reeve_division_review(reeve_patrol *patrol);
void reeve_division_note_result(reeve_patrol *patrol, reeve_member *member, bool has_failed);

/* Whether that peer has the very same component. */
bool reeve_division_peer_has(const reeve_patrol *patrol, const json_t *peer,
                             const reeve_member *member);

/* announce.c: the notifications. */
void reeve_announce_finding(reeve_patrol *patrol, const reeve_member *member,
                            const reeve_incident *incident);
void reeve_announce_update(reeve_patrol *patrol, const reeve_incident *incident, int64_t update);
void reeve_announce_failed_repair(reeve_patrol *patrol, const reeve_incident *incident);
void reeve_announce_left(reeve_patrol *patrol, const reeve_incident *incident);
void reeve_announce_failing_probe(reeve_patrol *patrol, const reeve_member *member, json_t *notes);
void reeve_announce_lost_baseline(reeve_patrol *patrol, const reeve_member *member);

/* The first keeps quiet within an hour of any trouble. The last also shows it until a reload. */
void reeve_announce_trouble(reeve_patrol *patrol, const char *text);
void reeve_announce_at_once(reeve_patrol *patrol, const char *text);
void reeve_announce_lasting_trouble(reeve_patrol *patrol, const char *text);

/* crossing.c: tells the filter of the writers of incidents that have stood for a while. */
void reeve_crossing_blame(reeve_patrol *patrol);

void reeve_crossing_add_writers(reeve_patrol *patrol, int64_t incident, json_t *details);
