#include "cli/command.h"
#include "cli/operator.h"

static bool set_mode(reeve_operator *call, reeve_error *error)
{
    const char *const *site = call->flags;
    return reeve_operator_order(
        call, &(reeve_order_text){REEVE_ORDER_MODE, call->operand, *site, NULL}, error);
}

static bool run(int argc, char **argv, reeve_error *error)
{
    const char *site = NULL;
    const reeve_option options[] = {REEVE_SITE_OPTION(&site), {0}};
    const reeve_usage usage = {
        "mode on|observe|default [OPTION]...",
        "`observe` decides and records but restricts nobody. `default` goes back to the config.\n"
        "The mode outlasts a restart; `portreeve status` shows it.",
        options, 1, 1};
    return reeve_operator_run(&usage, &site, argc, argv, set_mode, error);
}

const reeve_command reeve_command_mode = {"mode", "Switch between restricting and only observing",
                                          run};
