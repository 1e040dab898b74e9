/* The summary as text for a terminal. */
#include "logs/summary.h"

enum {
    LINE_WIDTH = 79,
    FILES_SHOWN = 5,
    OFFENDERS_SHOWN = 2, /* of each kind */
    AGENT_SHOWN = 46     /* bytes */
};

#define TEXT reeve_json_get_text
#define NUMBER reeve_json_get_integer

static void print_wrapped(FILE *out, const char *label, const char *text)
{
    size_t column = (size_t)fprintf(out, "\n%s", label) - 1;
    for (reeve_span rest = reeve_span_of(text); rest.length > 0;) {
        reeve_span word = reeve_span_cut(&rest, ' ');
        bool breaks = column + 1 + word.length > LINE_WIDTH;
        fprintf(out, "%s%.*s", breaks ? "\n" : column > 0 ? " " : "", (int)word.length, word.data);
        column = word.length + (breaks || column == 0 ? 0 : column + 1);
    }
    fputc('\n', out);
}

static void print_input(const json_t *summary, FILE *out)
{
    const json_t *files = json_object_get(summary, "files");
    fprintf(out, "%s requests in %s visits, from %s to %s\n",
            reeve_summary_count(summary, "requests").text,
            reeve_summary_count(summary, "visits").text, TEXT(summary, "first"),
            TEXT(summary, "last"));
    for (size_t i = 0; i < REEVE_MIN(json_array_size(files), FILES_SHOWN); i++) {
        const json_t *file = json_array_get(files, i);
        fprintf(out, "  %s: %s\n", TEXT(file, "path"), TEXT(file, "format"));
    }
    if (json_array_size(files) > FILES_SHOWN) {
        fprintf(out, "  and %zu more\n", json_array_size(files) - FILES_SHOWN);
    }
    if (NUMBER(summary, "skipped_lines") > 0) {
        fprintf(out, "\nSkipped lines: %s, such as\n",
                reeve_summary_count(summary, "skipped_lines").text);
    }
    size_t i;
    const json_t *line;
    json_array_foreach (json_object_get(summary, "skipped"), i, line) {
        fprintf(out, "  %s:%lld: %s\n", TEXT(line, "path"), NUMBER(line, "line"),
                TEXT(line, "text"));
    }
}

static void print_heading(FILE *out, const char *title)
{
    fprintf(out, "\n%-32s%10s%13s%13s\n", title, "visits", "requests", "restricted");
}

static void print_row(FILE *out, const char *title, const json_t *part)
{
    fprintf(out, "  %-30s%10s%13s%13s\n", title, reeve_summary_count(part, "visits").text,
            reeve_summary_count(part, "requests").text, reeve_summary_restricted(part).text);
}

static void print_offender(FILE *out, const json_t *visit)
{
    const char *agent = TEXT(visit, "agent")[0] ? TEXT(visit, "agent") : "(no agent)";
    size_t length = REEVE_MIN(strlen(agent), AGENT_SHOWN);
    while ((agent[length] & 0xc0) == 0x80) {
        length--;
    }
    fprintf(out, "  %-15s%9s  %-10s%.*s%s\n", TEXT(visit, "address"),
            reeve_summary_count(visit, "requests").text, TEXT(visit, "kind"), (int)length, agent,
            agent[length] ? "..." : "");
}

static void print_offenders(const json_t *kinds, FILE *out)
{
    const char *heading = "\nThe busiest unwanted visits of each kind\n";
    size_t i;
    const json_t *kind;
    json_array_foreach (kinds, i, kind) {
        for (size_t place = 0; place < OFFENDERS_SHOWN; place++) {
            const json_t *visit = json_array_get(json_object_get(kind, "busiest"), place);
            if (strcmp(TEXT(visit, "verdict"), "unwanted") == 0) {
                fputs(heading, out);
                heading = "";
                print_offender(out, visit);
            }
        }
    }
}

static void print_spared(const json_t *summary, FILE *out)
{
    const json_t *spared = json_object_get(summary, "spared");
    fprintf(out, "\nPortreeve would have restricted %s requests (%s) and spared the site\n",
            reeve_summary_count(summary, "restricted").text,
            reeve_summary_restricted(summary).text);
    fprintf(out, "  %s requests (%s)\n  %s of responses (%s)\n",
            reeve_summary_count(spared, "requests").text,
            reeve_summary_share(spared, summary, "requests").text,
            reeve_figure_bytes(NUMBER(spared, "bytes")).text,
            reeve_summary_share(spared, summary, "bytes").text);
    if (NUMBER(summary, "origin_ms") > 0) {
        fprintf(out, "  %s of answering (%s)\n",
                reeve_figure_duration(NUMBER(spared, "origin_ms")).text,
                reeve_summary_share(spared, summary, "origin_ms").text);
    }
}

void reeve_summary_print(const json_t *summary, FILE *out)
{
    const char *name;
    json_t *part;
    size_t i;
    print_input(summary, out);
    print_heading(out, "Verdict");
    json_object_foreach (json_object_get(summary, "verdicts"), name, part) {
        print_row(out, name, part);
    }
    print_heading(out, "Who came");
    json_array_foreach (json_object_get(summary, "kinds"), i, part) {
        print_row(out, TEXT(part, "title"), part);
    }
    print_offenders(json_object_get(summary, "kinds"), out);
    print_spared(summary, out);
    print_wrapped(out, "", REEVE_REPLAY_CAVEAT);
    json_array_foreach (json_object_get(summary, "warnings"), i, part) {
        print_wrapped(out, "Warning:", json_string_value(part));
    }
}
