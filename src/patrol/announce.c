/* The patrol's notifications. */
#include <inttypes.h>

#include "daemon/trouble.h"
#include "patrol/state.h"
#include "system/clock.h"
#include "system/pool.h"

enum {
    FINDINGS_SENT_MAX = 20
};

#define TROUBLE_INTERVAL REEVE_HOUR

static json_t *details_of(const reeve_incident *incident)
{
    json_t *details = json_pack("{sI ss}", "incident", (json_int_t)incident->id, "component",
                                incident->component);
    reeve_incident_list_findings(incident->probes, FINDINGS_SENT_MAX, details);
    return details;
}

/* Such as "added uploads/x.php and 2 more". */
static const char *summarise(const json_t *details, reeve_pool *pool)
{
    const char *kind = "";
    const char *subject = "";
    json_int_t count = 0;
    json_unpack((json_t *)details, "{sI s[{ss ss}]}", "count", &count, "findings", "kind", &kind,
                "subject", &subject);
    return reeve_pool_format(pool, "%s %s%s", kind, subject,
                             count > 1 ? reeve_pool_format(pool, " and %lld more", count - 1) : "");
}

void reeve_announce_finding(reeve_patrol *patrol, const reeve_member *member,
                            const reeve_incident *incident)
{
    reeve_pool pool = {0};
    json_t *details = details_of(incident);
    bool is_first = !*incident->announced.text;
    const char *repair = !member->has_repair ? "none"
                         : member->withholds_repair || reeve_ledger_suspends_repairs(patrol->db)
                             ? "suspended"
                             : "starting";
    json_object_set_new(details, "repair", json_string(repair));
    reeve_crossing_add_writers(patrol, incident->id, details);
    const char *text = reeve_pool_format(
        &pool, "%s %s: %s; see `portreeve patrol incidents %" PRId64 "`.", member->name,
        is_first ? "has a finding" : "has changed again", summarise(details, &pool), incident->id);
    reeve_notifier_send(patrol->notifier, is_first ? "finding" : "finding_changed", text, details);
    reeve_pool_free(&pool);
}

void reeve_announce_update(reeve_patrol *patrol, const reeve_incident *incident, int64_t update)
{
    reeve_pool pool = {0};
    json_t *details = details_of(incident);
    json_object_set_new(details, "update", json_integer(update));
    const char *advice =
        reeve_incident_is_acceptable(incident)
            ? "if that is your update, run `portreeve patrol accept"
            : "correct the command if it is wrong, or run `portreeve patrol repair";
    const char *text = reeve_pool_format(
        &pool,
        "At least %u components changed alike (%s), so repairs are suspended; %s --update %" PRId64
        "`.",
        patrol->mass_update, summarise(details, &pool), advice, update);
    reeve_notifier_send(patrol->notifier, "mass_update", text, details);
    reeve_pool_free(&pool);
}

static void announce_unresolved(reeve_patrol *patrol, const reeve_incident *incident,
                                const char *event, const char *news)
{
    reeve_pool pool = {0};
    json_t *details = details_of(incident);
    const char *text =
        reeve_pool_format(&pool, "%s %s: %s; see `portreeve patrol incidents %" PRId64 "`.",
                          incident->component, news, summarise(details, &pool), incident->id);
    reeve_notifier_send(patrol->notifier, event, text, details);
    reeve_pool_free(&pool);
}

void reeve_announce_failed_repair(reeve_patrol *patrol, const reeve_incident *incident)
{
    announce_unresolved(patrol, incident, "repair_failed", "still has a finding after its repair");
}

void reeve_announce_left(reeve_patrol *patrol, const reeve_incident *incident)
{
    announce_unresolved(patrol, incident, "component_left",
                        "was renamed, moved or removed while it had a finding");
}

void reeve_announce_failing_probe(reeve_patrol *patrol, const reeve_member *member, json_t *notes)
{
    reeve_pool pool = {0};
    void *first = json_object_iter(notes);
    const char *text =
        reeve_pool_format(&pool, "%s keeps failing to be probed (%s: %s).", member->name,
                          first ? json_object_iter_key(first) : "",
                          first ? json_string_value(json_object_iter_value(first)) : "");
    reeve_notifier_send(patrol->notifier, "probe_failing", text,
                        json_pack("{ss sO}", "component", member->name, "notes", notes));
    reeve_pool_free(&pool);
}

void reeve_announce_trouble(reeve_patrol *patrol, const char *text)
{
    reeve_time now = reeve_clock_steady();
    if (now >= patrol->quiet_until) {
        reeve_error sentence;
        reeve_error_set(&sentence, "The patrol is in trouble: %s.", text);
        patrol->quiet_until = now + TROUBLE_INTERVAL;
        reeve_notifier_send(patrol->notifier, "patrol_trouble", sentence.text, NULL);
    }
}

void reeve_announce_at_once(reeve_patrol *patrol, const char *text)
{
    patrol->quiet_until = 0;
    reeve_announce_trouble(patrol, text);
}

void reeve_announce_lasting_trouble(reeve_patrol *patrol, const char *text)
{
    reeve_db_run(patrol->db, "UPDATE patrol SET trouble = ?", REEVE_DB_VALUES(REEVE_DB_TEXT(text)));
    reeve_announce_at_once(patrol, text);
}

/* Baselines tend to go together, so the log names each and a notification only the first. */
void reeve_announce_lost_baseline(reeve_patrol *patrol, const reeve_member *member)
{
    reeve_error text;
    reeve_error_set(&text,
                    "a baseline of %s was removed, so it is trusted as it is now; check it, and "
                    "any other that the log names, by other means",
                    member->name);
    if (reeve_clock_steady() < patrol->loss_told_until) {
        reeve_log("%s", text.text);
    } else {
        patrol->loss_told_until = reeve_clock_steady() + TROUBLE_INTERVAL;
        reeve_announce_lasting_trouble(patrol, text.text);
    }
}
