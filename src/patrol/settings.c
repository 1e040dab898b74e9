#include "patrol/settings.h"

#include <stdlib.h>
#include <unistd.h>

#include "patrol/checksums.h"
#include "patrol/probe.h"
#include "schedule/scheduler.h"

enum {
    TITLE_LENGTH_MAX = 200,
    EXIT_STATUS_MAX = 125 /* above it, the program did not run at all */
};

static bool parse_scheduler(const reeve_value *value, void *member, reeve_error *error)
{
    return reeve_scheduler_check_name(value->text, error)
               ? reeve_value_text.parse(value, member, error)
               : REEVE_FAIL(error, "is unusable: %s", error->text);
}

static bool parse_cost(const reeve_value *value, void *member, reeve_error *error)
{
    char *end;
    double cost = strtod(value->text, &end);
    *(double *)member = cost;
    return (!*end && cost >= REEVE_SCHEDULER_COST_LEAST && cost <= REEVE_SCHEDULER_COST_MOST) ||
           REEVE_FAIL(error, "takes a number above 0 and up to %.0f, such as 2.5, not '%s'",
                      REEVE_SCHEDULER_COST_MOST, value->text);
}

static bool parse_page(const reeve_value *value, void *member, reeve_error *error)
{
    return strncmp(value->text, "http://", 7) == 0 || strncmp(value->text, "https://", 8) == 0
               ? reeve_url_has_ascii_host(value->text, error) &&
                     reeve_value_text.parse(value, member, error)
               : REEVE_FAIL(error, "takes http:// or https:// URLs, not '%s'", value->text);
}

const reeve_value_type reeve_value_scheduler = {"NAME", sizeof(char *), parse_scheduler};
static const reeve_value_type reeve_value_cost = {"NUMBER", sizeof(double), parse_cost};
static const reeve_value_type reeve_value_page = {"URL", sizeof(char *), parse_page};

static const char *const link_scopes[] = {"template", "hidden", "all", NULL};
static const char *const sharings[] = {"auto", "true", "false", NULL};

static const reeve_setting component_settings[] = {
    {REEVE_SETTING_IN(component, path, folder),
     .help = "its folder; with wildcards, a component for each match"},
    {REEVE_SETTING_IN(component, user, word),
     .help = "who probes and repairs it, if not the folder's owner"},
    {REEVE_SETTING_IN(component, cost, cost), .fallback = "1",
     .help = "how much a break-in here costs while unnoticed, compared with the others"},
    {REEVE_SETTING_IN(component, sites, text), .list = true,
     .help = "the server names that it serves, if not {name} and www.{name}"},
    {REEVE_SETTING_IN(component, shared, word), .fallback = "auto", .choices = sharings,
     .help = "whether all nodes see the same of it, so that one probes it"},
    {REEVE_SETTING_IN(component, files, switch), .fallback = "true",
     .help = "compare its folder with the baseline"},
    {REEVE_SETTING_IN(component, ignore, text), .list = true,
     .help = "patterns of paths not to compare"},
    {REEVE_SETTING_IN(component, checksums, file), .list = true,
     .help = "sha256sum lists of files that are no finding"},
    {REEVE_SETTING_IN(component, pages, page), .list = true,
     .help = "pages to compare with their baselines"},
    {REEVE_SETTING_IN(component, page_address, endpoint), .least = 1,
     .help = "where to fetch them, if not from the address of their host"},
    {REEVE_SETTING_IN(component, links, word), .fallback = "template", .choices = link_scopes,
     .help = "which new outbound links are findings"},
    {REEVE_SETTING_IN(component, trusted_hosts, host), .list = true,
     .help = "domains that its pages may start to use"},
    {REEVE_SETTING_IN(component, commands, word), .list = true,
     .help = "the `command` sections to probe it with"},
    {REEVE_SETTING_IN(component, timeout, duration), .fallback = "10m", .least = 10,
     .most = REEVE_DAY, .help = "how long each of its probes may take"},
    {REEVE_SETTING_IN(component, repair, text), .list = true,
     .help = "a program and its arguments, run once for a finding"},
    {REEVE_SETTING_IN(component, repair_timeout, duration), .fallback = "30m", .least = 10,
     .most = REEVE_DAY, .help = "how long the repair may take"},
    {0}};

static const reeve_setting command_settings[] = {
    {REEVE_SETTING_IN(command, run, text), .list = true,
     .help = "a program and its arguments, with {path} and {name} for the component's"},
    {REEVE_SETTING_IN(command, convention, word), .choices = reeve_convention_names,
     .help = "how to read its exit status, if not by its name"},
    {REEVE_SETTING_IN(command, clean, number), .list = true, .most = EXIT_STATUS_MAX,
     .help = "the exit statuses that mean all is well, if not the convention's"},
    {REEVE_SETTING_IN(command, finding, number), .list = true, .most = EXIT_STATUS_MAX,
     .help = "the exit statuses that mean a finding, if not the convention's"},
    {0}};

/* Braces after $, % and the like belong to a shell, curl or git. */
static bool check_marks(const char *setting, const char *word, reeve_error *error)
{
    for (const char *mark = word; (mark = strchr(mark, '{')); mark++) {
        size_t length = strspn(mark + 1, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
        if (length > 0 && mark[length + 1] == '}' && (mark == word || !strchr("$%@^{", mark[-1])) &&
            strncmp(mark, "{name}", length + 2) != 0 && strncmp(mark, "{path}", length + 2) != 0) {
            return REEVE_FAIL(error,
                              "has the unknown %.*s in %s; write {path} or {name}, or put a space "
                              "after a brace that is the program's",
                              (int)length + 2, mark, setting);
        }
    }
    return true;
}

static bool check_program(const char *setting, const reeve_texts *words, reeve_error *error)
{
    for (size_t i = 0; i < words->count; i++) {
        if (!check_marks(setting, words->items[i], error)) {
            return false;
        }
    }
    const char *program = words->items[0];
    if (strchr(program, ' ') && access(program, X_OK) != 0) {
        return REEVE_FAIL(error,
                          "runs no shell; write %s as a list of words, such as {\"program\", "
                          "\"--flag\", \"{path}\"}",
                          setting);
    }
    return program[0] == '/' || program[0] == '{' || (program[0] && !strchr(program, '/')) ||
           REEVE_FAIL(error, "needs the full path of the program in %s", setting);
}

static bool check_component(const void *section, reeve_error *error)
{
    const reeve_config_component *component = section;
    if (!(component->path && component->files) && component->pages.count == 0 &&
        component->commands.count == 0) {
        return REEVE_FAIL(error, "has nothing to probe; give it a path, pages or commands");
    }
    return component->repair.count == 0 || check_program("repair", &component->repair, error);
}

static bool check_command(const void *section, reeve_error *error)
{
    const reeve_config_command *command = section;
    if (strcmp(command->head.name, "files") == 0 || strcmp(command->head.name, "page") == 0) {
        return REEVE_FAIL(error, "has a built-in probe's name; choose another");
    }
    for (size_t i = 0; i < command->finding.count; i++) {
        if (reeve_exit_codes_hold(&command->clean, command->finding.items[i])) {
            return REEVE_FAIL(error, "lists a status as both clean and a finding; keep one");
        }
    }
    return command->run.count > 0 ? check_program("run", &command->run, error)
                                  : REEVE_FAIL(error, "has nothing to run; give it `run`");
}

const reeve_section reeve_section_component = {
    REEVE_SECTION(component, components, word, TITLE_LENGTH_MAX), .check = check_component};
const reeve_section reeve_section_command = {
    REEVE_SECTION(command, commands, word, TITLE_LENGTH_MAX), .check = check_command};

bool reeve_exit_codes_hold(const reeve_exit_codes *codes, uint64_t status)
{
    for (size_t i = 0; i < codes->count; i++) {
        if (codes->items[i] == status) {
            return true;
        }
    }
    return false;
}

const reeve_config_command *reeve_config_find_command(const reeve_config *config, const char *name)
{
    for (size_t i = 0; i < config->commands.count; i++) {
        if (strcmp(config->commands.items[i].head.name, name) == 0) {
            return &config->commands.items[i];
        }
    }
    return NULL;
}

static bool uses_path(const reeve_texts *words)
{
    for (size_t i = 0; i < words->count; i++) {
        if (strstr(words->items[i], "{path}")) {
            return true;
        }
    }
    return false;
}

static bool check_references(const reeve_config *config, const reeve_config_component *component,
                             reeve_error *error)
{
    bool needs_path = uses_path(&component->repair);
    for (size_t i = 0; i < component->commands.count; i++) {
        const char *name = component->commands.items[i];
        const reeve_config_command *command = reeve_config_find_command(config, name);
        if (!command) {
            return REEVE_FAIL(error, "names the command %s; add a `command %s` section", name,
                              name);
        }
        needs_path |= uses_path(&command->run);
    }
    if (needs_path && !component->path) {
        return REEVE_FAIL(error, "has a command that uses {path}; give it a path");
    }
    json_t *checksums = reeve_checksums_read(&component->checksums, NULL, error);
    bool is_read = checksums != NULL;
    json_decref(checksums);
    return is_read || REEVE_FAIL(error, "has unusable checksums: %s", error->text);
}

bool reeve_patrol_check_config(const reeve_config *config, reeve_error *error)
{
    for (size_t i = 0; i < config->components.count; i++) {
        const reeve_config_component *component = &config->components.items[i];
        if (!check_references(config, component, error)) {
            return REEVE_FAIL(error, "%s:%d: component %s %s", config->file, component->head.line,
                              component->head.name, error->text);
        }
    }
    return true;
}
