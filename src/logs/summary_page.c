/* The summary as one HTML page that loads nothing. */
#include <stdlib.h>

#include "base/asset.h"
#include "filter/evidence.h"
#include "filter/writer.h"
#include "logs/chart.h"
#include "logs/summary.h"
#include "system/memory.h"

#define TEXT reeve_json_get_text
#define NUMBER reeve_json_get_integer

/* Every text that came from a log or a file's name goes through here. */
static void put_text(FILE *out, const char *before, const char *text, const char *after)
{
    size_t capacity = sizeof "&quot;" * strlen(text);
    reeve_writer writer = {reeve_allocate(capacity + 1), capacity, 0};
    reeve_writer_put_html(&writer, reeve_span_of(text));
    fprintf(out, "%s%s%s", before, writer.buffer, after);
    free(writer.buffer);
}

static void write_scope(const json_t *summary, FILE *out)
{
    const char *first = TEXT(summary, "first");
    const char *last = TEXT(summary, "last");
    fprintf(out,
            "%s requests in %s visits, from <time>%.10s %.5s</time> to <time>%.10s %.5s UTC</time>",
            reeve_summary_count(summary, "requests").text,
            reeve_summary_count(summary, "visits").text, first, first + sizeof "2025-10-10", last,
            last + sizeof "2025-10-10");
}

static void write_warnings(const json_t *summary, FILE *out)
{
    size_t i;
    const json_t *warning;
    json_array_foreach (json_object_get(summary, "warnings"), i, warning) {
        put_text(out, "<p class=\"warning\">", json_string_value(warning), "</p>\n");
    }
}

static void write_spared(const json_t *summary, FILE *out)
{
    const json_t *spared = json_object_get(summary, "spared");
    const json_t *wanted = json_object_get(json_object_get(summary, "verdicts"), "wanted");
    fprintf(out, "<li><b>%s</b> of requests spared<small>%s of %s</small></li>\n",
            reeve_summary_share(spared, summary, "requests").text,
            reeve_summary_count(spared, "requests").text,
            reeve_summary_count(summary, "requests").text);
    fprintf(out, "<li><b>%s</b> of traffic spared<small>%s of %s</small></li>\n",
            reeve_summary_share(spared, summary, "bytes").text,
            reeve_figure_bytes(NUMBER(spared, "bytes")).text,
            reeve_figure_bytes(NUMBER(summary, "bytes")).text);
    if (NUMBER(summary, "origin_ms") > 0) {
        fprintf(out, "<li><b>%s</b> of the site's time spared<small>%s of %s</small></li>\n",
                reeve_summary_share(spared, summary, "origin_ms").text,
                reeve_figure_duration(NUMBER(spared, "origin_ms")).text,
                reeve_figure_duration(NUMBER(summary, "origin_ms")).text);
    }
    fprintf(out, "<li><b>%s</b> of wanted requests restricted<small>%s of %s</small></li>\n",
            reeve_summary_restricted(wanted).text, reeve_summary_count(wanted, "restricted").text,
            reeve_summary_count(wanted, "requests").text);
}

static void write_timeline(const json_t *summary, FILE *out)
{
    const json_t *timeline = json_object_get(summary, "timeline");
    const char *name;
    json_t *part;
    fputs("<ul class=\"legend\">", out);
    json_object_foreach (json_object_get(summary, "verdicts"), name, part) {
        fprintf(out, "<li><i class=\"%s\"></i>%s <small>%s requests</small></li>", name, name,
                reeve_summary_count(part, "requests").text);
    }
    fputs("</ul>\n", out);
    reeve_chart_write(timeline, out);
    fprintf(out, "<p class=\"note\">Each bar is %s, in UTC, coloured by what was known then.</p>\n",
            reeve_figure_duration(NUMBER(timeline, "step") * REEVE_SECOND).text);
}

static void write_evidence(const json_t *evidence, FILE *out)
{
    fputs("<ul class=\"evidence\">", out);
    for (reeve_sign sign = 0; sign < REEVE_SIGNS; sign++) {
        bool against = sign == REEVE_SIGN_MISSES || sign == REEVE_SIGN_BLIND_WRITES ||
                       sign == REEVE_SIGN_OFFENCES;
        if (NUMBER(evidence, reeve_sign_name(sign)) > 0) {
            fprintf(out, "<li%s><b>%s</b> %s</li>", against ? " class=\"against\"" : "",
                    reeve_summary_count(evidence, reeve_sign_name(sign)).text,
                    reeve_sign_meaning(sign));
        }
    }
    fputs("</ul>\n", out);
}

static void write_busiest(const json_t *busiest, FILE *out)
{
    fputs("<div class=\"scroll\"><table><tr><th>Busiest visits<th>Agent<th>Sample path"
          "<th class=\"number\">Requests<th class=\"number\">Restricted</tr>\n",
          out);
    size_t i;
    const json_t *visit;
    json_array_foreach (busiest, i, visit) {
        put_text(out, "<tr><td>", TEXT(visit, "address"), "");
        put_text(out, "<td class=\"log\">", TEXT(visit, "agent"), "");
        put_text(out, "<td class=\"log\">", TEXT(visit, "site"), "");
        put_text(out, "", TEXT(visit, "path"), "");
        fprintf(out, "<td class=\"number\">%s<td class=\"number\">%s</tr>\n",
                reeve_summary_count(visit, "requests").text, reeve_summary_restricted(visit).text);
    }
    fputs("</table></div>\n", out);
}

static void write_kinds(const json_t *summary, FILE *out)
{
    size_t i;
    const json_t *kind;
    json_array_foreach (json_object_get(summary, "kinds"), i, kind) {
        bool unwanted = NUMBER(json_object_get(kind, "verdicts"), "unwanted") > 0;
        fprintf(out,
                "<details%s><summary><h3>%s</h3><span><b>%s</b> visits</span>"
                "<span><b>%s</b> requests</span><span><b>%s</b> restricted</span></summary>\n"
                "<p>%s</p>\n",
                unwanted ? " class=\"abuse\" open" : "", TEXT(kind, "title"),
                reeve_summary_count(kind, "visits").text,
                reeve_summary_count(kind, "requests").text, reeve_summary_restricted(kind).text,
                TEXT(kind, "description"));
        write_evidence(json_object_get(kind, "evidence"), out);
        write_busiest(json_object_get(kind, "busiest"), out);
        fputs("</details>\n", out);
    }
}

static void write_files(const json_t *summary, FILE *out)
{
    size_t i;
    const json_t *part;
    fputs("<div class=\"scroll\"><table><tr><th>Log<th>Format<th class=\"number\">Requests"
          "<th class=\"number\">Skipped lines</tr>\n",
          out);
    json_array_foreach (json_object_get(summary, "files"), i, part) {
        put_text(out, "<tr><td class=\"log\">", TEXT(part, "path"), "");
        fprintf(out, "<td>%s<td class=\"number\">%s<td class=\"number\">%s</tr>\n",
                TEXT(part, "format"), reeve_summary_count(part, "requests").text,
                reeve_summary_count(part, "skipped_lines").text);
    }
    fputs("</table></div>\n", out);
    json_array_foreach (json_object_get(summary, "skipped"), i, part) {
        fprintf(out, "<p class=\"note\">Skipped line %lld of ", NUMBER(part, "line"));
        put_text(out, "", TEXT(part, "path"), ": ");
        put_text(out, "<span class=\"log\">", TEXT(part, "text"), "</span></p>\n");
    }
}

static void write_style(const json_t *summary, FILE *out)
{
    (void)summary;
    fprintf(out, "<style>%s%s</style>",
            reeve_asset_find(reeve_assets_report, "theme.css")->content.data,
            reeve_asset_find(reeve_assets_report, "style.css")->content.data);
}

static void write_caveat(const json_t *summary, FILE *out)
{
    (void)summary;
    fputs(REEVE_REPLAY_CAVEAT, out);
}

void reeve_summary_write_page(const json_t *summary, FILE *out)
{
    static const struct {
        const char *mark;
        void (*write)(const json_t *summary, FILE *out);
    } slots[] = {
        {"{{style}}", write_style},       {"{{scope}}", write_scope},
        {"{{warnings}}", write_warnings}, {"{{spared}}", write_spared},
        {"{{caveat}}", write_caveat},     {"{{timeline}}", write_timeline},
        {"{{kinds}}", write_kinds},       {"{{files}}", write_files},
    };
    /* The slots are in the page's order. */
    const char *page = reeve_asset_find(reeve_assets_report, "page.html")->content.data;
    for (size_t i = 0; i < REEVE_COUNT(slots); i++) {
        const char *mark = strstr(page, slots[i].mark);
        fwrite(page, 1, (size_t)(mark - page), out);
        slots[i].write(summary, out);
        page = mark + strlen(slots[i].mark);
    }
    fputs(page, out);
}
