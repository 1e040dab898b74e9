#include "logs/figures.h"

#include <stdio.h>

#include "base/span.h"
#include "base/time.h"

reeve_figure reeve_figure_count(long long count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%lld", count);
    reeve_figure figure = {""};
    char *next = figure.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0) {
            *next++ = ',';
        }
        *next++ = digits[i];
    }
    return figure;
}

/* Only none is 0%, and only all is 100%. */
reeve_figure reeve_figure_share(long long part, long long whole)
{
    if (part == 0 || part >= whole) {
        return part == 0 ? (reeve_figure){"0%"} : (reeve_figure){"100%"};
    }
    reeve_figure figure;
    double percent = 100 * (double)part / (double)whole;
    snprintf(figure.text, sizeof figure.text, "%s%.1f%%", percent < 0.1 ? "under " : "",
             REEVE_MIN(REEVE_MAX(percent, 0.1), 99.9));
    return figure;
}

reeve_figure reeve_figure_bytes(long long bytes)
{
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 999.95 && unit + 1 < REEVE_COUNT(units); unit++) {
        amount /= 1000;
    }
    reeve_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", unit > 0, amount, units[unit]);
    return figure;
}

reeve_figure reeve_figure_duration(long long milliseconds)
{
    static const struct {
        reeve_time length;
        const char *name;
    } units[] = {{REEVE_DAY, "day"},
                 {REEVE_HOUR, "hour"},
                 {REEVE_MINUTE, "minute"},
                 {REEVE_SECOND, "second"}};
    size_t unit = 0;
    while (unit + 1 < REEVE_COUNT(units) && milliseconds < units[unit].length) {
        unit++;
    }
    reeve_figure figure;
    reeve_time length = units[unit].length;
    snprintf(figure.text, sizeof figure.text, "%.*f %s%s", milliseconds % length != 0,
             (double)milliseconds / (double)length, units[unit].name,
             milliseconds == length ? "" : "s");
    return figure;
}
