#include "cli/operator.h"

#include <stdio.h>

#include "config/config.h"
#include "store/state.h"
#include "system/json.h"

enum {
    OWN_OPTIONS_MAX = 8
};

bool reeve_operator_run(const reeve_usage *usage, const void *flags, int argc, char **argv,
                        bool (*run)(reeve_operator *call, reeve_error *error), reeve_error *error)
{
    static reeve_config_flags config_flags;
    reeve_operator call = {.flags = flags};
    reeve_option own[OWN_OPTIONS_MAX + 2] = {{"json", NULL, "print JSON", .flag = &call.json}};
    for (size_t i = 0; usage->options && usage->options[i].name && i < OWN_OPTIONS_MAX; i++) {
        own[i + 1] = usage->options[i];
    }
    reeve_config_flags_init(&config_flags, REEVE_FLAGS_STATE, own);
    reeve_usage whole = *usage;
    whole.options = config_flags.options;
    int first = reeve_options_parse(&whole, argc, argv, error);
    reeve_config *config = first < 0 ? NULL : reeve_config_load(&config_flags, error);
    if (!config) {
        return false;
    }
    call.state = reeve_config_find_state(config);
    call.operand = first < argc ? argv[first] : NULL;
    call.operands = argv + first;
    bool succeeded = run(&call, error);
    reeve_db_close(call.db);
    reeve_config_free(config);
    return succeeded;
}

bool reeve_operator_open(reeve_operator *call, reeve_error *error)
{
    call->db = reeve_state_open(call->state, NULL, error);
    return call->db != NULL;
}

bool reeve_operator_print(const reeve_operator *call, json_t *result, void (*print)(json_t *result))
{
    if (!result) {
        return false;
    }
    if (call->json) {
        json_dumpf(result, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(REEVE_JSON_DIGITS));
        putchar('\n');
    } else {
        print(result);
    }
    json_decref(result);
    return true;
}

bool reeve_operator_nginx_observes(const json_t *status)
{
    const char *share = reeve_json_get_text(status, "observed_by_nginx");
    return *share && strcmp(share, "none") != 0;
}
