/* The daemon's status and warnings, as JSON. */
#include <unistd.h>

#include "daemon/parts.h"
#include "store/kind_overrides.h"
#include "system/clock.h"
#include "system/json.h"

#define SILENCE_TO_WARN REEVE_MINUTE

enum {
    ALARMS_SHOWN = 32,
    MODES_SHOWN = 256,
    /* Any visitor can send X-Forwarded-For, so only a majority of some requests counts. */
    FORWARDED_TO_WARN = 5
};

static void warn(json_t *warnings, const char *name, const char *text)
{
    json_array_append_new(warnings,
                          json_pack("{ss so}", "name", name, "text", reeve_json_text(text)));
}

static uint64_t lately(const reeve_daemon *daemon, reeve_counter counter)
{
    return daemon->totals.counts[counter] - daemon->lately.older.counts[counter];
}

static void warn_of_evidence(const reeve_daemon *daemon, json_t *warnings)
{
    uint64_t requests =
        reeve_totals_requests(&daemon->totals) - reeve_totals_requests(&daemon->lately.older);
    uint64_t forwarded = lately(daemon, REEVE_COUNTER_FORWARDED);
    if (forwarded >= FORWARDED_TO_WARN && 2 * forwarded > requests) {
        warn(
            warnings, "untrusted_proxy",
            "most requests name another client in X-Forwarded-For, which is ignored; if a proxy of "
            "yours is in front, all its visitors share one address until you name it with "
            "--trust-proxy (in your own nginx, set_real_ip_from)");
    }
    if (lately(daemon, REEVE_COUNTER_DROPPED_REPORTS) > 0) {
        warn(warnings, "dropped_reports",
             "nginx lately dropped reports, so less was learnt; that is expected after a restart, "
             "and otherwise give the daemon more CPU or raise net.unix.max_dgram_qlen");
    }
    if (lately(daemon, REEVE_COUNTER_LOST_WORKERS) > 0) {
        warn(warnings, "lost_workers",
             "a worker of nginx lately crashed or was killed, and was replaced; its connections "
             "were cut, and nginx's error log or the kernel's says why");
    }
    if (lately(daemon, REEVE_COUNTER_REJECTED_BATCHES) > 0) {
        warn(warnings, "rejected_batches",
             "nginx sends evidence in an unknown format; restart it with this release's module");
    }
    if (daemon->heard_steady &&
        reeve_clock_steady() - daemon->heard_steady >= 3 * REEVE_GREETING_INTERVAL) {
        warn(warnings, "lost_nginx",
             "nginx has fallen silent, so nothing is learnt and orders may not reach it; if it "
             "runs with `portreeve on;`, its error log says what is wrong with the link folder");
    } else if (!daemon->last_evidence &&
               reeve_clock_steady() - daemon->started_steady >= SILENCE_TO_WARN) {
        warn(warnings, "no_evidence",
             "no evidence has come from nginx; if the site has had visits, check `portreeve on;`, "
             "portreeve_link and nginx's error log");
    }
}

static void add_health(const reeve_daemon *daemon, json_t *status)
{
    json_t *warnings = json_array();
    bool healthy = true;
    for (reeve_trouble trouble = 0; trouble < REEVE_TROUBLES; trouble++) {
        if (daemon->troubles.faults[trouble].text[0]) {
            warn(warnings, reeve_trouble_name(trouble), daemon->troubles.faults[trouble].text);
            healthy &= trouble >= REEVE_TROUBLES_FATAL;
        }
    }
    warn_of_evidence(daemon, warnings);
    json_object_update_new(status, json_pack("{sb so}", "healthy", healthy, "warnings", warnings));
}

static void add_counters(const reeve_daemon *daemon, json_t *status)
{
    const reeve_settings *settings = &daemon->merged.rules.settings;
    json_t *requests = json_object();
    json_t *counters = json_object();
    for (reeve_policy policy = 0; policy < REEVE_POLICY_OWN + settings->own_policy_count;
         policy++) {
        json_object_set_new(requests, reeve_settings_policy_name(settings, policy),
                            json_integer((json_int_t)daemon->totals.requests[policy]));
    }
    for (reeve_counter counter = 0; counter < REEVE_COUNTERS; counter++) {
        json_object_set_new(counters, reeve_counter_name(counter),
                            json_integer((json_int_t)daemon->totals.counts[counter]));
    }
    json_object_update_new(status,
                           json_pack("{so so}", "requests", requests, "counters", counters));
}

static const char *mode_name(uint32_t observe)
{
    return observe ? "observe" : "on";
}

static const char *mode_of(const reeve_rules *rules, const char *site)
{
    for (size_t i = 0; i < rules->mode_count; i++) {
        if (strcmp(rules->modes[i].site, site) == 0) {
            return mode_name(rules->modes[i].observe);
        }
    }
    return mode_name(rules->settings.observe);
}

static json_t *alarm_json(const reeve_alarm *alarm, const reeve_rules *rules, const char *site)
{
    const reeve_context *example = &alarm->example;
    char subject[REEVE_SUBJECT_SIZE];
    return json_pack(
        "{so ss ss so sf ss ss so so ss*}", "site", reeve_json_text(example->site), "mode",
        example->observed ? mode_name(true) : mode_of(rules, *site ? site : example->site), "kind",
        reeve_kind_name(example->kind), "since", reeve_json_time(alarm->since), "visits_per_second",
        alarm->visits_per_second, "cause", alarm->cause, "policy",
        reeve_settings_policy_name(&rules->settings, alarm->policy), "agent",
        reeve_json_text(example->agent), "path", reeve_json_text(example->path), "visitor_kind",
        example->method[0] ? reeve_kind_subject(example, subject) : NULL);
}

static void add_alarms(reeve_daemon *daemon, const char *site, json_t *status)
{
    size_t listed = reeve_daemon_list_alarms(daemon);
    int count = 0;
    json_t *alarms = json_array();
    for (size_t i = 0; i < listed; i++) {
        const reeve_alarm *alarm = &daemon->alarms[i];
        const char *place = alarm->example.site;
        bool concerns = !*site || strcmp(place, site) == 0 || strcmp(place, REEVE_MANY_SITES) == 0;
        if (concerns && count++ < ALARMS_SHOWN) {
            json_array_append_new(alarms, alarm_json(alarm, &daemon->merged.rules, site));
        }
    }
    json_object_update_new(status, json_pack("{si so}", "alarm_count", count, "alarms", alarms));
}

static void add_rules(const reeve_daemon *daemon, const char *site, json_t *status)
{
    const reeve_rules *rules = &daemon->merged.rules;
    json_t *modes = json_object();
    for (size_t i = 0; i < REEVE_MIN(rules->mode_count, MODES_SHOWN); i++) {
        json_object_set_new(modes, rules->modes[i].site,
                            json_string(mode_name(rules->modes[i].observe)));
    }
    int networks[REEVE_NETWORK_CRAWLER + 1] = {0};
    for (size_t i = 0; i < daemon->ruled_networks; i++) {
        networks[rules->networks[i].effect]++;
    }
    json_object_update_new(status, json_pack("{ss so s{si si si si}}", "mode", mode_of(rules, site),
                                             "site_modes", modes, "networks", "allowed",
                                             networks[REEVE_NETWORK_ALLOW], "denied",
                                             networks[REEVE_NETWORK_DENY], "listed_crawlers",
                                             networks[REEVE_NETWORK_CRAWLER], "verified_crawlers",
                                             (int)(rules->network_count - daemon->ruled_networks)));
}

json_t *reeve_daemon_status(reeve_daemon *daemon, const char *site)
{
    const reeve_config *first = daemon->options->config;
    json_t *status = json_pack(
        "{sb si ss so ss ss sb so so sI}", "running", true, "pid", getpid(), "version",
        REEVE_VERSION, "started", reeve_json_time(daemon->started), "admin",
        daemon->options->claim->admin_url, "learner", reeve_learner_kind_name(first->learner),
        "learning", first->learn, "last_evidence", reeve_json_time(daemon->last_evidence),
        "model_published", reeve_json_time(daemon->published), "model_bytes",
        (json_int_t)daemon->model_size);
    const char *observed = !daemon->observed ? "none" : daemon->acted ? "some" : "all";
    json_object_set_new(status, "observed_by_nginx", json_string(observed));
    add_rules(daemon, site, status);
    add_counters(daemon, status);
    add_alarms(daemon, site, status);
    add_health(daemon, status);
    reeve_patrol_add_status(daemon->patrol, status);
    reeve_fleet_add_status(daemon->fleet, status);
    return status;
}
