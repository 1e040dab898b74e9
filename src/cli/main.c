/* Finds the subcommand and reports its error. */
#include <errno.h>
#include <sodium.h>
#include <stdio.h>

#include "base/span.h"
#include "cli/command.h"

static void print_usage(void)
{
    puts("Usage: portreeve COMMAND [OPTION]...\n\nA self-learning defence for web sites.\n");
    for (const reeve_command *const *command = reeve_commands; *command; command++) {
        printf("  %-14s%s\n", (*command)->name, (*command)->summary);
    }
    puts("\n`portreeve COMMAND --help` lists a command's options.");
}

/* How many arguments spell the command's name; 0 if they do not. */
static int words_matched(const reeve_command *command, int argc, char **argv)
{
    int words = 0;
    for (reeve_span rest = reeve_span_of(command->name); rest.length > 0;) {
        if (++words >= argc ||
            !reeve_span_equals(reeve_span_cut(&rest, ' '), reeve_span_of(argv[words]))) {
            return 0;
        }
    }
    return words;
}

static bool run(int argc, char **argv, reeve_error *error)
{
    if (argc < 2 || strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
        strcmp(argv[1], "help") == 0) {
        print_usage();
        return argc >= 2 || REEVE_FAIL(error, "no command given; choose one of the above");
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("portreeve " REEVE_VERSION);
        return true;
    }
    if (sodium_init() < 0) {
        return REEVE_FAIL(error, "libsodium cannot start; check that /dev/urandom is readable");
    }
    for (const reeve_command *const *command = reeve_commands; *command; command++) {
        int words = words_matched(*command, argc, argv);
        if (words > 0) {
            return (*command)->run(argc - words, argv + words, error);
        }
    }
    return REEVE_FAIL(error, "unknown or incomplete command '%s'; `portreeve --help` lists them",
                      argv[1]);
}

int main(int argc, char **argv)
{
    reeve_error error = {""};
    bool succeeded = run(argc, argv, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && succeeded) {
        succeeded = REEVE_FAIL(&error, "cannot write the output: %s", strerror(errno));
    }
    if (!succeeded) {
        fprintf(stderr, "portreeve: %s\n", error.text);
    }
    return succeeded ? 0 : 1;
}
