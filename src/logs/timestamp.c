#include "logs/timestamp.h"

#include "logs/scan.h"

#define BILLION_SECONDS (1000000000 * REEVE_SECOND)

enum {
    FIRST_YEAR = 1990,
    LAST_YEAR = 2099, /* the filter counts seconds in 32 bits */
    UNIX_SECOND_DIGITS = 10
};

/* timegm would cost more than the rest of the line. -1 for no such date. */
static int64_t days_since_epoch(int64_t year, int64_t month, int64_t day)
{
    static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    bool leap = year % 4 == 0;
    if (year < FIRST_YEAR || year > LAST_YEAR || month < 1 || month > 12 || day < 1 ||
        day > before[month] - before[month - 1] + (leap && month == 2)) {
        return -1;
    }
    return (year - 1970) * 365 + (year - 1969) / 4 + before[month - 1] + (leap && month > 2) + day -
           1;
}

static int64_t scan_month_name(reeve_span *rest)
{
    static const char names[] = "Jan/Feb/Mar/Apr/May/Jun/Jul/Aug/Sep/Oct/Nov/Dec/";
    for (size_t month = 0; month < 12 && rest->length >= 4; month++) {
        if (memcmp(rest->data, names + 4 * month, 4) == 0) {
            *rest = reeve_span_after(*rest, 4);
            return (int64_t)month + 1;
        }
    }
    return -1;
}

/* Reads a number and the separator after it. */
static int64_t scan_part(reeve_span *rest, size_t digits)
{
    int64_t number = reeve_scan_number(rest, digits);
    *rest = reeve_span_after(*rest, 1);
    return number;
}

static reeve_time scan_zone(reeve_span *rest)
{
    reeve_scan_byte(rest, ' ');
    int sign = reeve_scan_byte(rest, '+') ? 1 : reeve_scan_byte(rest, '-') ? -1 : 0;
    int64_t hours = reeve_scan_number(rest, 2);
    reeve_scan_byte(rest, ':');
    int64_t minutes = reeve_scan_number(rest, 2);
    return sign * (REEVE_MAX(hours, 0) * REEVE_HOUR + REEVE_MAX(minutes, 0) * REEVE_MINUTE);
}

static reeve_time with_time_of_day(int64_t days, reeve_span rest)
{
    int64_t hour = scan_part(&rest, 2);
    int64_t minute = scan_part(&rest, 2);
    int64_t second = reeve_scan_number(&rest, 2);
    if (days < 0 || hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 ||
        second > 60) {
        return 0;
    }
    reeve_time time = days * REEVE_DAY + hour * REEVE_HOUR + minute * REEVE_MINUTE +
                      second * REEVE_SECOND + reeve_scan_thousandths(&rest);
    return time - scan_zone(&rest);
}

/* Caddy's console format has written a Unix time as 1.74100320025e+09. */
static reeve_time scan_scientific(reeve_span *rest)
{
    reeve_time time = reeve_scan_number(rest, 1) * BILLION_SECONDS;
    reeve_scan_byte(rest, '.');
    int64_t digit;
    for (reeve_time worth = BILLION_SECONDS / 10; (digit = reeve_scan_number(rest, 1)) >= 0;
         worth /= 10) {
        time += digit * worth;
    }
    return reeve_span_starts(*rest, REEVE_SPAN("e+09")) ? time : 0;
}

static reeve_time scan_decimal(reeve_span *rest)
{
    reeve_time time = reeve_scan_number(rest, UNIX_SECOND_DIGITS) * REEVE_SECOND;
    int64_t milliseconds = reeve_scan_number(rest, 3);
    return time + (milliseconds >= 0 ? milliseconds : reeve_scan_thousandths(rest));
}

static reeve_time parse_unix(reeve_span rest)
{
    bool scientific = rest.length > 1 && rest.data[1] == '.';
    reeve_time time = scientific ? scan_scientific(&rest) : scan_decimal(&rest);
    bool plausible = time >= days_since_epoch(FIRST_YEAR, 1, 1) * REEVE_DAY &&
                     time < days_since_epoch(LAST_YEAR, 12, 31) * REEVE_DAY;
    return plausible ? time : 0;
}

reeve_time reeve_timestamp_parse(reeve_span text)
{
    reeve_span rest = text;
    int64_t first = reeve_scan_number(&rest, 4);
    if (!reeve_scan_byte(&rest, '/') && !reeve_scan_byte(&rest, '-')) {
        return parse_unix(text);
    }
    bool year_first = first >= FIRST_YEAR;
    int64_t month = year_first ? scan_part(&rest, 2) : scan_month_name(&rest);
    int64_t last = scan_part(&rest, 4);
    return with_time_of_day(year_first ? days_since_epoch(first, month, last)
                                       : days_since_epoch(last, month, first),
                            rest);
}
