#include "logs/chart.h"

#include <math.h>
#include <time.h>

#include "logs/figures.h"
#include "logs/timeline.h"
#include "system/json.h"

enum {
    TIME_LABELS = 4,
    GRID_STEPS = 2
};

static long long count_at(const json_t *timeline, reeve_verdict verdict, size_t step)
{
    return json_integer_value(
        json_array_get(json_object_get(timeline, reeve_verdict_name(verdict)), step));
}

static reeve_figure time_at(const json_t *timeline, size_t step)
{
    long long width = reeve_json_get_integer(timeline, "step");
    time_t time = reeve_json_get_integer(timeline, "start") + (long long)step * width;
    struct tm parts;
    gmtime_r(&time, &parts);
    reeve_figure figure;
    if (width * REEVE_SECOND >= REEVE_DAY) {
        strftime(figure.text, sizeof figure.text, "%e %b %Y", &parts);
    } else if (width * REEVE_SECOND >= REEVE_MINUTE) {
        strftime(figure.text, sizeof figure.text, "%e %b %H:%M", &parts);
    } else {
        strftime(figure.text, sizeof figure.text, "%H:%M:%S", &parts);
    }
    return figure;
}

/* A round number at or above the highest bar, which the grid divides evenly. */
static long long ceiling_of(const json_t *timeline, size_t steps)
{
    long long highest = 1;
    for (size_t step = 0; step < steps; step++) {
        long long height = 0;
        for (reeve_verdict verdict = 0; verdict <= REEVE_VERDICT_UNWANTED; verdict++) {
            height += count_at(timeline, verdict, step);
        }
        highest = REEVE_MAX(highest, height);
    }
    long long unit = GRID_STEPS * llround(pow(10, fmax(floor(log10((double)highest / 4)), 0)));
    return (highest + unit - 1) / unit * unit;
}

static void write_bar(const json_t *timeline, size_t step, long long ceiling, FILE *out)
{
    fprintf(out, "<g><title>%s", time_at(timeline, step).text);
    for (reeve_verdict verdict = 0; verdict <= REEVE_VERDICT_UNWANTED; verdict++) {
        fprintf(out, "\n%s %s", reeve_figure_count(count_at(timeline, verdict, step)).text,
                reeve_verdict_name(verdict));
    }
    fputs("</title>", out);
    double top = 100;
    for (reeve_verdict verdict = 0; verdict <= REEVE_VERDICT_UNWANTED; verdict++) {
        double height = 100 * (double)count_at(timeline, verdict, step) / (double)ceiling;
        top -= height;
        if (height > 0) {
            fprintf(out,
                    "<rect class=\"%s\" x=\"%zu.08\" width=\".84\" y=\"%.2f\" height=\"%.2f\"/>",
                    reeve_verdict_name(verdict), step, top, height);
        }
    }
    fputs("</g>\n", out);
}

void reeve_chart_write(const json_t *timeline, FILE *out)
{
    size_t steps = json_array_size(json_object_get(timeline, "wanted"));
    long long ceiling = ceiling_of(timeline, steps);
    fputs("<div class=\"chart\"><div class=\"counts\">", out);
    for (int line = GRID_STEPS; line >= 0; line--) {
        fprintf(out, "<span>%s</span>", reeve_figure_count(ceiling / GRID_STEPS * line).text);
    }
    fprintf(out,
            "</div><svg viewBox=\"0 0 %zu 100\" preserveAspectRatio=\"none\" role=\"img\" "
            "aria-label=\"Requests over time, by verdict\"><path d=\"M0 0H%zuM0 50H%zu\"/>\n",
            steps, steps, steps);
    for (size_t step = 0; step < steps; step++) {
        write_bar(timeline, step, ceiling, out);
    }
    fputs("</svg><div class=\"times\">", out);
    size_t stride = (steps + TIME_LABELS - 1) / TIME_LABELS;
    for (size_t step = 0; step < steps; step += stride) {
        fprintf(out, "<span style=\"left:%.2f%%\">%s</span>", 100 * (double)step / (double)steps,
                time_at(timeline, step).text);
    }
    fputs("</div></div>\n", out);
}
