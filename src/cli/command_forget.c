#include "cli/command.h"
#include "cli/operator.h"

static bool forget(reeve_operator *call, reeve_error *error)
{
    const char *const *site = call->flags;
    return reeve_operator_order(
        call, &(reeve_order_text){REEVE_ORDER_FORGET, call->operand, *site, NULL}, error);
}

static bool run(int argc, char **argv, reeve_error *error)
{
    const char *site = NULL;
    const reeve_option options[] = {REEVE_SITE_OPTION(&site), {0}};
    const reeve_usage usage = {
        "forget ADDRESS|NETWORK [OPTION]...",
        "Drops its stored visits and overrides, and, on every site, its conduct and blocks.",
        options, 1, 1};
    return reeve_operator_run(&usage, &site, argc, argv, forget, error);
}

const reeve_command reeve_command_forget = {"forget", "Give an address or network a fresh start",
                                            run};
