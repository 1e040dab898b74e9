/* The `command` probe: what another program's exit status and output mean. */
#include <ctype.h>

#include "base/text.h"
#include "patrol/probe.h"

enum {
    LINE_SIZE = 512
};

typedef enum {
    PLUGIN,
    CLAMSCAN,
    YARA,
    AIDE,
    CONVENTIONS
} convention;

const char *const reeve_convention_names[] = {"plugin", "clamscan", "yara", "aide", NULL};

/* Bit n stands for exit status n. */
static const struct {
    unsigned clean, finding;
} statuses[CONVENTIONS] = {
    [PLUGIN] = {1U << 0 | 1U << 1, 1U << 2},
    [CLAMSCAN] = {1U << 0, 1U << 1},
    [YARA] = {1U << 0, 0}, /* it tells of matches by its output alone */
    [AIDE] = {1U << 0, 0xfe},
};

/* Known programs get their own by default, since clamscan's error is a plugin's finding. */
static convention convention_of(const reeve_config_command *command)
{
    const char *name = command->convention ? command->convention : basename(command->run.items[0]);
    for (convention each = PLUGIN; each < CONVENTIONS; each++) {
        if (strcmp(name, reeve_convention_names[each]) == 0) {
            return each;
        }
    }
    return strcmp(name, "clamdscan") == 0 ? CLAMSCAN : PLUGIN;
}

static bool has_bit(unsigned bits, int status)
{
    return status < 8 && (bits >> status & 1);
}

/* A plugin's digits are mostly measurements, and the path differs between sites that are alike. */
static void add_line(reeve_findings *findings, reeve_span line, const char *path, convention kind)
{
    char subject[LINE_SIZE];
    char identity[LINE_SIZE];
    char *end = identity;
    for (const char *from = reeve_text_printable(line, subject, sizeof subject); *from; from++) {
        if (path && strncmp(from, path, strlen(path)) == 0) {
            from += strlen(path) - 1;
        } else if (kind != PLUGIN || !isdigit((unsigned char)*from)) {
            *end++ = *from;
        }
    }
    *end = '\0';
    reeve_findings_add(findings, "reported", subject, identity);
}

static bool tells_of_finding(reeve_span line, convention kind)
{
    if (kind == AIDE && (reeve_span_starts(line, REEVE_SPAN("Start timestamp:")) ||
                         reeve_span_starts(line, REEVE_SPAN("End timestamp:")))) {
        return false;
    }
    return kind == CLAMSCAN ? reeve_span_contains(line, REEVE_SPAN(" FOUND")) : line.length > 0;
}

static void add_lines(reeve_findings *findings, reeve_span output, const char *path,
                      convention kind)
{
    while (output.length > 0) {
        reeve_span line = reeve_span_trim(reeve_span_cut(&output, '\n'));
        if (tells_of_finding(line, kind)) {
            add_line(findings, line, path, kind);
        }
    }
}

/* A plugin's first line, without its performance data. */
static reeve_span plugin_summary(reeve_span output)
{
    reeve_span line = reeve_span_cut(&output, '\n');
    return reeve_span_trim(reeve_span_cut(&line, '|'));
}

/* Plugins also exit with 1 or 2 on their own time-out, as interpreters do on a broken script. */
static bool plugin_failed(const reeve_errand_result *result)
{
    char summary[LINE_SIZE];
    reeve_span_copy(plugin_summary(result->output), summary, sizeof summary);
    return strcasestr(summary, "timed out") || strcasestr(summary, "timeout after") ||
           strcasestr(summary, "socket timeout") ||
           (reeve_span_trim(result->output).length == 0 && result->errors.length > 0);
}

static void report_finding(reeve_findings *findings, const reeve_errand_result *result,
                           reeve_span lines, const char *path, convention kind)
{
    add_lines(findings, lines, path, kind);
    if (findings->list.count == 0) {
        const char *subject = reeve_pool_format(findings->pool, "exit status %d", result->status);
        reeve_findings_add(findings, "reported", subject, NULL);
    }
    if (result->is_cut) {
        findings->note = "the output was too long, and only its start is listed";
    }
}

static void report_clean(reeve_findings *findings, const reeve_errand_result *result,
                         const char *path, convention kind)
{
    if (kind == YARA) {
        add_lines(findings, result->output, path, kind);
        /* It exits with 0 even after skipping files. */
        const char *skipped = strstr(result->errors.data, "error scanning");
        if (skipped) {
            reeve_errand_describe(&(reeve_errand_result){.errors = reeve_span_of(skipped)},
                                  &findings->trouble);
        }
    } else if (result->status != 0) {
        reeve_error warning;
        reeve_errand_describe(result, &warning);
        findings->note = reeve_pool_copy(findings->pool, reeve_span_of(warning.text));
    }
}

void reeve_probe_command(const reeve_config_command *command, const char *path,
                         const reeve_errand_result *result, reeve_findings *findings)
{
    convention kind = convention_of(command);
    int status = result->status;
    bool is_mapped = command->finding.count > 0;
    bool has_failed = kind == PLUGIN && status != 0 && plugin_failed(result);
    bool is_clean = command->clean.count > 0 ? reeve_exit_codes_hold(&command->clean, status)
                    : is_mapped              ? status == 0
                                             : has_bit(statuses[kind].clean, status) && !has_failed;
    if (reeve_exit_codes_hold(&command->finding, status)) {
        report_finding(findings, result, result->output, path, kind);
    } else if (is_clean) {
        report_clean(findings, result, path, kind);
    } else if (is_mapped || !has_bit(statuses[kind].finding, status) || has_failed) {
        reeve_errand_describe(result, &findings->trouble);
    } else {
        report_finding(findings, result,
                       kind == PLUGIN ? plugin_summary(result->output) : result->output, path,
                       kind);
    }
}
