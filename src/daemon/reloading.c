/* Hands the config to the daemon's parts, at the start and on SIGHUP. */
#include "config/restart.h"
#include "daemon/parts.h"

void reeve_daemon_adopt_config(reeve_daemon *daemon, const reeve_config *config)
{
    daemon->config = config;
    reeve_crawlers_configure(daemon->crawlers, config);
    reeve_notifier_configure(daemon->notifier, config);
    reeve_fleet_configure(daemon->fleet, config);
}

static bool reload_config(reeve_daemon *daemon, reeve_error *error)
{
    reeve_config *config = daemon->options->reload(daemon->options->user, error);
    if (config) {
        reeve_modes_follow_config(daemon->home.db, config->observe);
    }
    if (!config || !reeve_db_finish(daemon->home.db, error) ||
        !reeve_daemon_merge_rules(daemon, &config->rules, error)) {
        reeve_config_free(config);
        return REEVE_FAIL(error, "the earlier config stays in force: %s", error->text);
    }
    reeve_daemon_adopt_config(daemon, config);
    reeve_config_free(daemon->reloaded);
    daemon->reloaded = config;
    reeve_log("the config has been reloaded");
    const char *fixed = reeve_restart_for_daemon(daemon->options->config, config);
    return !fixed || REEVE_FAIL(error, "the change of `%s` waits for a restart", fixed);
}

bool reeve_daemon_open_decision_log(reeve_daemon *daemon, reeve_error *error)
{
    return reeve_decision_log_open(&daemon->decision_log, daemon->config->decision_log,
                                   &daemon->options->claim->account, error);
}

void reeve_daemon_reload(reeve_daemon *daemon)
{
    reeve_error error;
    if (daemon->options->reload) {
        reeve_patrol_reload(daemon->patrol);
        reeve_troubles_note(&daemon->troubles, REEVE_TROUBLE_CONFIG, reload_config(daemon, &error),
                            &error);
    }
    reeve_troubles_note(&daemon->troubles, REEVE_TROUBLE_DECISION_LOG,
                        reeve_daemon_open_decision_log(daemon, &error), &error);
}
