#include "cli/options.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "system/pool.h"

enum {
    OPTIONS_MAX = 48,
    FIRST_CODE = 256 /* above every short option */
};

static void print_help(const reeve_usage *usage)
{
    printf("Usage: portreeve %s\n\n%s\n\n", usage->synopsis, usage->description);
    for (const reeve_option *option = usage->options; option->name; option++) {
        char label[64];
        snprintf(label, sizeof label, "--%s %s", option->name,
                 option->argument ? option->argument : "");
        printf("  %-24s %s\n", label, option->help);
    }
}

static bool store_number(const reeve_option *option, const char *value, reeve_error *error)
{
    errno = 0;
    *option->number = strtoull(value, NULL, 10);
    if (!*value || value[strspn(value, "0123456789")] || errno || *option->number < option->least ||
        *option->number > option->most) {
        return REEVE_FAIL(error,
                          "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                          option->name, option->least, option->most, value);
    }
    return true;
}

/* Blanks a URL's user and password in an argument, which `ps` shows and an error may quote. */
static char *conceal(char *argument)
{
    char *start = strstr(argument, "://");
    char *end = start ? strrchr(start, '@') : NULL;
    if (end) {
        start += strlen("://");
        memset(start, '*', (size_t)(end - start));
    }
    return argument;
}

static bool store(const reeve_option *option, char *argument, reeve_error *error)
{
    static reeve_pool values;
    if (option->flag) {
        *option->flag = true;
        return true;
    }
    const char *value = reeve_pool_copy(&values, reeve_span_of(argument));
    conceal(argument);
    if (option->text) {
        *option->text = value;
    } else if (option->number) {
        return store_number(option, value, error);
    } else if (option->list->count < REEVE_OPTION_REPEATS_MAX) {
        option->list->values[option->list->count++] = value;
    } else {
        return REEVE_FAIL(error, "--%s may be given at most %d times", option->name,
                          REEVE_OPTION_REPEATS_MAX);
    }
    return true;
}

static bool read_flags(const reeve_usage *usage, int argc, char **argv, reeve_error *error)
{
    struct option table[OPTIONS_MAX + 2] = {{"help", no_argument, NULL, 'h'}};
    for (int i = 0; i < OPTIONS_MAX && usage->options[i].name; i++) {
        const reeve_option *option = &usage->options[i];
        table[i + 1] = (struct option){option->name, option->flag ? no_argument : required_argument,
                                       NULL, FIRST_CODE + i};
    }
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, ":h", table, NULL)) != -1;) {
        if (code == 'h') {
            print_help(usage);
            exit(EXIT_SUCCESS);
        }
        if (code == ':') {
            return REEVE_FAIL(error, "%s needs a value; --help lists the options",
                              argv[optind - 1]);
        }
        if (code == '?' && optopt > 0 && optopt < FIRST_CODE) {
            return REEVE_FAIL(error, "unknown option '-%c'; --help lists the options", optopt);
        }
        if (code == '?') {
            return REEVE_FAIL(error, "unknown option '%s'; --help lists the options",
                              conceal(argv[optind - 1]));
        }
        if (!store(&usage->options[code - FIRST_CODE], optarg, error)) {
            return false;
        }
    }
    return true;
}

int reeve_options_parse(const reeve_usage *usage, int argc, char **argv, reeve_error *error)
{
    if (!read_flags(usage, argc, argv, error)) {
        return -1;
    }
    if (argc - optind < usage->operands_least) {
        reeve_error_set(error, "an argument is missing; usage: portreeve %s", usage->synopsis);
        return -1;
    }
    if (argc - optind > usage->operands_most) {
        reeve_error_set(error, "unexpected argument '%s'; usage: portreeve %s",
                        conceal(argv[optind + usage->operands_most]), usage->synopsis);
        return -1;
    }
    return optind;
}
