#include <stdio.h>

#include "admin/client.h"
#include "admin/token.h"
#include "cli/command.h"
#include "cli/operator.h"
#include "store/state.h"
#include "system/json.h"

static void print_link(json_t *result)
{
    puts(reeve_json_get_text(result, "link"));
}

static bool show_link(reeve_operator *call, reeve_error *error)
{
    const bool *renews = call->flags;
    char token[REEVE_ADMIN_TOKEN_LENGTH + 1];
    json_t *status = reeve_client_status(call->state, error);
    json_t *result = NULL;
    if (status && reeve_operator_open(call, error) &&
        (!*renews || reeve_token_renew(call->db, error)) &&
        reeve_state_admin_token(call->db, token, error)) {
        const char *admin = reeve_json_get_text(status, "admin");
        result = json_pack("{ss++ ss ss}", "link", admin, "/?token=", token, "admin", admin,
                           "token", token);
    }
    json_decref(status);
    return reeve_operator_print(call, result, print_link);
}

static bool run(int argc, char **argv, reeve_error *error)
{
    bool renews = false;
    const reeve_option options[] = {{"new-token", NULL,
                                     "replace the token, so that earlier links stop working",
                                     .flag = &renews},
                                    {0}};
    const reeve_usage usage = {
        "dashboard [OPTION]...",
        "Prints the link to the admin listener. Keep it secret: it holds the token.", options, 0,
        0};
    return reeve_operator_run(&usage, &renews, argc, argv, show_link, error);
}

const reeve_command reeve_command_dashboard = {"dashboard", "Print the link to the dashboard", run};
