#include "cli/command.h"
#include "cli/orders.h"

static bool run(int argc, char **argv, reeve_error *error)
{
    return reeve_operator_override(
        REEVE_ORDER_DENY,
        "Refuses requests from there, with no check to get past. It replaces an earlier override\n"
        "for the same network. A KIND is an id from `portreeve kinds`, or agent:TEXT; its\n"
        "browsers meet the check instead.",
        argc, argv, error);
}

const reeve_command reeve_command_deny = {"deny", "Refuse an address, network or kind", run};
