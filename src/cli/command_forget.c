#include "cli/command.h"
#include "cli/orders.h"

static bool run(int argc, char **argv, reeve_error *error)
{
    return reeve_operator_order(
        REEVE_ORDER_FORGET, "forget ADDRESS|NETWORK [OPTION]...",
        "Drops its stored visits and overrides, and, on every site, its conduct and blocks.", argc,
        argv, error);
}

const reeve_command reeve_command_forget = {"forget", "Give an address or network a fresh start",
                                            run};
