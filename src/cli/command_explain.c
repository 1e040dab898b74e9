#include <stdio.h>

#include "admin/client.h"
#include "admin/explain.h"
#include "cli/command.h"
#include "cli/operator.h"
#include "system/clock.h"

static void print_sentences(json_t *result)
{
    const json_t *sentences = json_object_get(result, "sentences");
    for (size_t i = 0; i < json_array_size(sentences); i++) {
        puts(json_string_value(json_array_get(sentences, i)));
    }
}

static bool explain(reeve_operator *call, reeve_error *error)
{
    const char *const *site_text = call->flags;
    char site[REEVE_SITE_SIZE];
    if (!reeve_site_parse(*site_text, site, error)) {
        return false;
    }
    /* Asking makes the daemon store the visits that it still holds. */
    json_decref(reeve_client_status(call->state, error));
    bool has_store = reeve_operator_open(call, error);
    json_t *result = reeve_explain(call->db, call->operand, site, reeve_clock_now(), error);
    if (result && !has_store) {
        fprintf(stderr, "portreeve: this is from the id alone: %s\n", error->text);
    }
    return reeve_operator_print(call, result, print_sentences);
}

static bool run(int argc, char **argv, reeve_error *error)
{
    const char *site = NULL;
    const reeve_option options[] = {REEVE_SITE_OPTION(&site), {0}};
    const reeve_usage usage = {
        "explain ID|ADDRESS|NETWORK|KIND [OPTION]...",
        "Says what was seen, what was chosen, why, and what would change it. Every refusal shows\n"
        "its id, and sends it in the header Portreeve-Id.",
        options, 1, 1};
    return reeve_operator_run(&usage, &site, argc, argv, explain, error);
}

const reeve_command reeve_command_explain = {"explain", "Say why a visitor was treated as it was",
                                             run};
