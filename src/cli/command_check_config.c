#include <stdio.h>

#include "base/text.h"
#include "cli/command.h"
#include "patrol/component.h"
#include "serve/trial.h"
#include "system/json.h"

static json_t *describe(const reeve_config *config)
{
    const reeve_rules *rules = &config->rules;
    return json_pack(
        "{s:b, s:o?, s:o, s:b, s:s, s:I, s:I, s:I, s:I, s:I, s:b}", "valid", 1, "file",
        config->file ? reeve_json_text(config->file) : NULL, "state",
        reeve_json_text(config->state), "observe", config->observe, "learner",
        reeve_learner_kind_name(config->learner), "sites", (json_int_t)config->sites.count, "paths",
        (json_int_t)rules->path_count, "networks", (json_int_t)rules->network_count, "policies",
        (json_int_t)config->policies.count, "crawlers", (json_int_t)config->crawlers.count,
        "tested_by_nginx", reeve_trial_is_needed(config));
}

static void print_json(json_t *report)
{
    json_dumpf(report, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(report);
}

static void print_text(const reeve_config *config)
{
    char name[1024] = "With no file named, the config";
    if (config->file) {
        reeve_text_printable(reeve_span_of(config->file), name, sizeof name);
    }
    printf("%s is valid%s.\n", name, reeve_trial_is_needed(config) ? ", and nginx accepts it" : "");
    printf("Sites: %zu. Path rules: %zu. Network rules: %zu. Own policies: %zu. Crawlers: %zu.\n",
           config->sites.count, config->rules.path_count, config->rules.network_count,
           config->policies.count, config->crawlers.count);
}

static bool run(int argc, char **argv, reeve_error *error)
{
    static reeve_config_flags flags;
    static bool as_json;
    reeve_config_flags_init(
        &flags, REEVE_FLAGS_SERVE,
        (reeve_option[]){{.name = "json", .help = "print JSON", .flag = &as_json}, {0}});
    const reeve_usage usage = {
        .synopsis = "check-config [FILE] [OPTION]...",
        .description =
            "Checks a config file, with the flags of `serve` over it, and the files that "
            "it names.\nIt changes nothing, and may run beside a running server.",
        .options = flags.options,
        .operands_most = 1};
    int operand = reeve_options_parse(&usage, argc, argv, error);
    if (operand < 0) {
        return false;
    }
    if (operand < argc && flags.file) {
        return REEVE_FAIL(error, "two config files are named; keep one");
    }
    flags.file = operand < argc ? argv[operand] : flags.file;
    reeve_config *config = reeve_config_load(&flags, error);
    bool valid = config && reeve_components_check(config, error) &&
                 (!reeve_trial_is_needed(config) || reeve_trial_run(config, error));
    if (as_json) {
        print_json(
            valid ? describe(config)
                  : json_pack("{s:b, s:o}", "valid", 0, "error", reeve_json_text(error->text)));
    } else if (valid) {
        print_text(config);
    }
    reeve_config_free(config);
    return valid;
}

const reeve_command reeve_command_check_config = {"check-config",
                                                  "Check a config file without using it", run};
