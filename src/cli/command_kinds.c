#include <stdio.h>

#include "admin/kinds.h"
#include "cli/command.h"
#include "cli/operator.h"
#include "system/clock.h"
#include "system/json.h"

#define TEXT(key) reeve_json_get_text(kind, key)

static void print_kind(const json_t *kind)
{
    const json_t *verdicts = json_object_get(kind, "verdicts");
    printf("%s  %s: %s\n", TEXT("subject"), TEXT("name"), TEXT("policy"));
    printf("  Visits: %lld wanted, %lld unsure, %lld unwanted; addresses: %lld; last at %s\n",
           reeve_json_get_integer(verdicts, "wanted"), reeve_json_get_integer(verdicts, "unsure"),
           reeve_json_get_integer(verdicts, "unwanted"), reeve_json_get_integer(kind, "addresses"),
           TEXT("last"));
    size_t index;
    json_t *text;
    json_array_foreach (json_object_get(kind, "evidence"), index, text) {
        printf("  %s\n", json_string_value(text));
    }
    json_array_foreach (json_object_get(kind, "agents"), index, text) {
        printf("  Agent: \"%s\"\n", json_string_value(text));
    }
}

static void print_kinds(json_t *result)
{
    const json_t *kinds = json_object_get(result, "kinds");
    if (json_array_size(kinds) == 0) {
        puts("No visit is stored yet.");
    }
    for (size_t i = 0; i < json_array_size(kinds); i++) {
        fputs(i > 0 ? "\n" : "", stdout);
        print_kind(json_array_get(kinds, i));
    }
}

static bool show_kinds(reeve_operator *call, reeve_error *error)
{
    const char *const *site_text = call->flags;
    char site[REEVE_SITE_SIZE];
    if (!reeve_site_parse(*site_text, site, error) || !reeve_operator_open(call, error)) {
        return false;
    }
    json_t *result =
        json_pack("{so}", "kinds", reeve_kinds_json(call->db, site, reeve_clock_now()));
    return reeve_operator_print(call, reeve_db_finish_with(call->db, result, error), print_kinds);
}

static bool run(int argc, char **argv, reeve_error *error)
{
    const char *site = NULL;
    const reeve_option options[] = {REEVE_SITE_OPTION(&site), {0}};
    const reeve_usage usage = {"kinds [OPTION]...",
                               "Lists the commonest kinds of visitor among the latest visits. "
                               "`allow` and `deny` take their ids.",
                               options, 0, 0};
    return reeve_operator_run(&usage, (const void *)&site, argc, argv, show_kinds, error);
}

const reeve_command reeve_command_kinds = {
    "kinds", "List the kinds of visitor, with policy and evidence", run};
