#include "cli/command.h"
#include "serve/serve.h"

static bool run(int argc, char **argv, reeve_error *error)
{
    static reeve_config_flags flags;
    reeve_config_flags_init(&flags, REEVE_FLAGS_SERVE, NULL);
    const reeve_usage usage = {
        .synopsis = "serve [--upstream URL | --root DIR] [OPTION]...",
        .description = "Puts the filter in front of a site, or of a demo site if none is named.\n"
                       "It stays in the foreground. SIGHUP reads the config file again.",
        .options = flags.options};
    return reeve_options_parse(&usage, argc, argv, error) >= 0 && reeve_serve_run(&flags, error);
}

const reeve_command reeve_command_serve = {"serve", "Protect a site with a private nginx", run};
