#include "cli/command.h"
#include "cli/orders.h"

static bool run(int argc, char **argv, reeve_error *error)
{
    return reeve_operator_order(
        REEVE_ORDER_MODE, "mode on|observe|default [OPTION]...",
        "`observe` decides and records but restricts nobody. `default` goes back to the config.\n"
        "The mode outlasts a restart; `portreeve status` shows it.",
        argc, argv, error);
}

const reeve_command reeve_command_mode = {"mode", "Switch between restricting and only observing",
                                          run};
