#include "cli/command.h"
#include "cli/orders.h"

static bool run(int argc, char **argv, reeve_error *error)
{
    return reeve_operator_override(REEVE_ORDER_ALLOW,
                                   "Lets every request from there pass. It replaces an earlier "
                                   "override for the same network.\n"
                                   "A KIND is an id from `portreeve kinds`, or agent:TEXT; its own "
                                   "misconduct still blocks it.",
                                   argc, argv, error);
}

const reeve_command reeve_command_allow = {"allow", "Never restrict an address, network or kind",
                                           run};
