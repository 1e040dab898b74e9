#include <signal.h>
#include <stdio.h>

#include "cli/command.h"
#include "daemon/daemon.h"

typedef struct {
    reeve_config_flags flags;
    reeve_config *config;
    reeve_claim claim;
} invocation;

static reeve_config *reload(void *user, reeve_error *error)
{
    const invocation *self = user;
    return reeve_config_load(&self->flags, error);
}

static void announce(void *user)
{
    const invocation *self = user;
    printf("The daemon is ready for an nginx with `portreeve_link %s;`.\n"
           "Its admin listener is at %s; `portreeve dashboard` prints the link with the token.\n",
           self->config->link, self->claim.admin_url);
    fflush(stdout);
}

static bool run(int argc, char **argv, reeve_error *error)
{
    static invocation self;
    /* An early reload then waits for the daemon, rather than ending it. */
    sigset_t hangup;
    sigemptyset(&hangup);
    sigaddset(&hangup, SIGHUP);
    sigprocmask(SIG_BLOCK, &hangup, NULL);
    reeve_config_flags_init(&self.flags, REEVE_FLAGS_DAEMON, NULL);
    const reeve_usage usage = {"daemon [OPTION]...",
                               "Learns from an nginx of your own that has loaded the module, and "
                               "publishes the model to it.\n"
                               "SIGHUP reloads the config; SIGINT and SIGTERM stop it.",
                               self.flags.options, 0, 0};
    self.config = reeve_options_parse(&usage, argc, argv, error) < 0 ? NULL : reload(&self, error);
    bool succeeded = self.config && reeve_claim_take(self.config, &self.claim, error);
    if (succeeded) {
        succeeded = reeve_daemon_run(&(reeve_daemon_options){.config = self.config,
                                                             .claim = &self.claim,
                                                             .reload = reload,
                                                             .on_ready = announce,
                                                             .user = &self},
                                     error);
        reeve_claim_release(&self.claim);
    }
    reeve_config_free(self.config);
    return succeeded;
}

const reeve_command reeve_command_daemon = {"daemon", "Run the daemon alone, beside your own nginx",
                                            run};
