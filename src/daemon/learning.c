/* Feeds the trainer with evidence and the operator's orders, and publishes its model. */
#include <stdlib.h>

#include "daemon/parts.h"
#include "store/actions.h"
#include "store/learnt.h"
#include "store/state.h"
#include "system/clock.h"
#include "system/memory.h"

/* Every other tick, even if the timer is a little early. */
#define PUBLISH_INTERVAL ((reeve_time)490)

/* No stored outcome stands for what came from a peer's snapshot. */
#define FLEET_SAVE_DELAY (2 * REEVE_SECOND)

_Static_assert((REEVE_NETWORK_RULES_MAX + REEVE_OVERRIDES_MAX + REEVE_CRAWLERS_VERIFIED_MAX) *
                       (sizeof(reeve_network_rule) + sizeof(reeve_network_key)) <=
                   REEVE_MODEL_SIZE_MAX * 3 / 4,
               "nginx takes a model with the most networks of every sort, and all else");

static void on_outcome(const reeve_outcome *outcome, void *user)
{
    reeve_daemon *daemon = user;
    daemon->has_unsaved_learning = true;
    reeve_patrol_observe(daemon->patrol, outcome);
    reeve_totals_add_outcome(&daemon->totals, outcome);
    daemon->totals.counts[REEVE_COUNTER_UNSTORED] += !reeve_sample_offer(&daemon->sample, outcome);
}

static void absorb(const reeve_batch *batch, void *user)
{
    reeve_daemon *daemon = user;
    reeve_time now = reeve_daemon_now(daemon);
    daemon->has_unsaved_learning |= batch->report_count > 0;
    reeve_totals_add_batch(&daemon->totals, batch);
    reeve_trainer_absorb(daemon->trainer, batch, now);
    for (size_t i = 0; i < batch->report_count; i++) {
        reeve_crawlers_consider(daemon->crawlers, &batch->reports[i].context, now);
    }
}

void reeve_daemon_take_batch(const reeve_batch *batch, void *user)
{
    reeve_daemon *daemon = user;
    if (!batch) {
        daemon->totals.counts[REEVE_COUNTER_REJECTED_BATCHES]++;
        return;
    }
    daemon->heard_steady = reeve_clock_steady();
    if (reeve_batch_is_empty(batch)) {
        return;
    }
    daemon->last_evidence = reeve_clock_now();
    for (size_t i = 0; i < batch->report_count; i++) {
        /* The filter's own URLs count as no request, and lie outside the operator's locations. */
        if (batch->reports[i].tally.counts[REEVE_SIGN_REQUESTS] > 0) {
            bool observed = batch->reports[i].context.observed;
            daemon->observed = daemon->observed << 1 | observed;
            daemon->acted = daemon->acted << 1 | !observed;
        }
    }
    reeve_fleet_share_reports(daemon->fleet, batch);
    absorb(batch, daemon);
}

void reeve_daemon_take_echoes(const reeve_echo_batch *batch, void *user)
{
    const reeve_daemon *daemon = user;
    reeve_fleet_share_echoes(daemon->fleet, batch);
}

static void hand_over_rules(reeve_daemon *daemon)
{
    size_t ruled = daemon->ruled_networks;
    daemon->merged.rules.network_count =
        ruled + reeve_crawlers_rules(daemon->crawlers, daemon->merged.networks + ruled);
    reeve_trainer_set_rules(daemon->trainer, &daemon->merged.rules);
    daemon->must_publish = true;
}

static void forget(const reeve_network *network, reeve_time time, void *user)
{
    reeve_daemon *daemon = user;
    daemon->must_scrub = true;
    reeve_trainer_forget(daemon->trainer, network, time);
}

static reeve_time first_expiry(const reeve_rules *rules)
{
    reeve_time first = INT64_MAX;
    for (size_t i = 0; i < rules->network_count; i++) {
        if (rules->networks[i].expires != 0) {
            first = REEVE_MIN(first, rules->networks[i].expires);
        }
    }
    return first;
}

bool reeve_daemon_merge_rules(reeve_daemon *daemon, const reeve_rules *base, reeve_error *error)
{
    reeve_db *db = daemon->home.db;
    reeve_time now = reeve_clock_now();
    /* Read first: an action that comes during the merge then leads to another. */
    int64_t last_action = reeve_actions_last(db);
    reeve_actions_each_forget(db, daemon->last_action, 0, forget, daemon);
    reeve_merged_rules merged = reeve_overrides_merge(db, base, REEVE_CRAWLERS_VERIFIED_MAX, now);
    if (!reeve_db_finish(db, error)) {
        reeve_merged_rules_free(&merged);
        return false;
    }
    reeve_merged_rules earlier = daemon->merged;
    daemon->merged = merged;
    daemon->ruled_networks = merged.rules.network_count;
    daemon->rules_expire = first_expiry(&merged.rules);
    daemon->last_action = last_action;
    hand_over_rules(daemon);
    reeve_merged_rules_free(&earlier);
    return true;
}

void reeve_daemon_follow_orders(reeve_daemon *daemon)
{
    reeve_error error;
    bool has_news = reeve_actions_last(daemon->home.db) != daemon->last_action ||
                    reeve_clock_now() >= daemon->rules_expire;
    if (!reeve_db_finish(daemon->home.db, &error) ||
        (has_news && !reeve_daemon_merge_rules(daemon, &daemon->config->rules, &error))) {
        reeve_troubles_note(&daemon->troubles, REEVE_TROUBLE_STORE, false, &error);
    }
    reeve_daemon_scrub(daemon);
}

static void restore(reeve_daemon *daemon)
{
    reeve_loaded loaded = reeve_learnt_load(&daemon->snapshot, daemon->home.db, daemon->trainer,
                                            &daemon->config->rules.settings, reeve_clock_now());
    if (loaded != REEVE_LOADED_ALL) {
        reeve_log("the saved %s; learning again from the stored visits",
                  loaded == REEVE_LOADED_NOTHING ? "model is damaged"
                                                 : "learner is of another kind or release");
    }
    daemon->has_unsaved_learning =
        loaded != REEVE_LOADED_ALL || reeve_learnt_is_behind(daemon->home.db);
}

static reeve_trainer_options trainer_options(reeve_daemon *daemon, const reeve_secret *secret)
{
    const reeve_config *config = daemon->options->config;
    return (reeve_trainer_options){.secret = *secret,
                                   .learner = config->learner,
                                   .frozen = !config->learn,
                                   .on_outcome = on_outcome,
                                   .user = daemon};
}

static void start_over(const reeve_secret *secret, void *user)
{
    reeve_daemon *daemon = user;
    reeve_trainer_options options = trainer_options(daemon, secret);
    reeve_trainer_init(memset(daemon->trainer_memory, 0, reeve_trainer_size(&options)), &options);
    daemon->has_unsaved_learning = true;
    daemon->save_due = 0;
    hand_over_rules(daemon);
    reeve_daemon_publish(daemon);
}

static void follow_fleet(void *user)
{
    reeve_daemon *daemon = user;
    daemon->has_unsaved_learning = true;
    daemon->save_due = REEVE_MIN(daemon->save_due, reeve_clock_steady() + FLEET_SAVE_DELAY);
    reeve_daemon_follow_orders(daemon);
}

bool reeve_daemon_start_learning(reeve_daemon *daemon, reeve_error *error)
{
    const reeve_config *config = daemon->config;
    reeve_db *db = daemon->home.db;
    reeve_secret secret;
    if (!reeve_state_key(db, "secret", &secret, sizeof secret, error)) {
        return false;
    }
    reeve_trainer_options options = trainer_options(daemon, &secret);
    daemon->trainer_memory = reeve_allocate(reeve_trainer_size(&options));
    daemon->trainer = reeve_trainer_init(daemon->trainer_memory, &options);
    /* Relearning needs the operator's own policies. */
    reeve_trainer_set_rules(daemon->trainer, &config->rules);
    restore(daemon);
    reeve_bulletin_load(&daemon->bulletin, db);
    reeve_modes_follow_config(db, config->observe);
    reeve_troubles_note(&daemon->troubles, REEVE_TROUBLE_STORE, reeve_db_finish(db, error), error);
    daemon->fleet = reeve_fleet_open(&(reeve_fleet_host){
        config, daemon->events, &daemon->home, &daemon->link, &daemon->troubles, daemon->trainer,
        daemon->patrol, secret, absorb, start_over, follow_fleet, daemon});
    return reeve_daemon_merge_rules(daemon, &config->rules, error);
}

void reeve_daemon_publish(reeve_daemon *daemon)
{
    reeve_error error;
    reeve_time now = reeve_clock_now();
    daemon->published_steady = reeve_clock_steady();
    char *model = reeve_allocate(reeve_trainer_model_capacity(daemon->trainer));
    size_t size = reeve_trainer_publish(daemon->trainer, now, model);
    bool published = reeve_link_publish(&daemon->link, (reeve_span){model, size}, &error);
    free(model);
    daemon->must_publish = !published;
    if (reeve_troubles_note(&daemon->troubles, REEVE_TROUBLE_MODEL, published, &error)) {
        daemon->published = now;
        daemon->model_size = size;
        daemon->totals.counts[REEVE_COUNTER_PUBLICATIONS]++;
    }
}

void reeve_daemon_learn(reeve_daemon *daemon)
{
    reeve_time now = reeve_daemon_now(daemon);
    reeve_trainer_advance(daemon->trainer, now);
    if (reeve_crawlers_tick(daemon->crawlers, now)) {
        hand_over_rules(daemon);
    }
    if (reeve_clock_steady() - daemon->published_steady >= PUBLISH_INTERVAL &&
        (daemon->must_publish || reeve_trainer_should_publish(daemon->trainer, now))) {
        reeve_daemon_publish(daemon);
    }
}

size_t reeve_daemon_list_alarms(reeve_daemon *daemon)
{
    return reeve_trainer_alarms(daemon->trainer, reeve_clock_now(), daemon->alarms,
                                REEVE_ALARMS_MAX);
}
