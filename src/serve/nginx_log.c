#include "serve/nginx_log.h"

#include "base/text.h"

enum {
    LINES_A_MINUTE = 20
};

static reeve_span before(reeve_span text, const char *mark)
{
    const char *found = memmem(text.data, text.length, mark, strlen(mark));
    return found ? (reeve_span){text.data, (size_t)(found - text.data)} : text;
}

/* A line reads "DATE TIME [LEVEL] PID#THREAD: *CONNECTION MESSAGE" or "nginx: [LEVEL] MESSAGE". */
reeve_nginx_entry reeve_nginx_log_parse(const char *line)
{
    static const char *const severe_levels[] = {"emerg", "alert", "crit", "error"};
    reeve_nginx_entry entry = {0};
    reeve_span rest = reeve_span_of(line);
    reeve_span_cut(&rest, '[');
    reeve_span level = reeve_span_cut(&rest, ']');
    for (size_t i = 0; i < REEVE_COUNT(severe_levels); i++) {
        entry.severe |= reeve_span_equals(level, reeve_span_of(severe_levels[i]));
    }
    if (!entry.severe) {
        return entry;
    }
    rest = reeve_span_after(rest, strspn(rest.data, " 0123456789#:*"));
    /* The third is ModSecurity's; the last names a line of the config in memory. */
    const char *const endings[] = {", client: ", ", request: ", "[client ", " in /proc/self/fd/"};
    for (size_t i = 0; i < REEVE_COUNT(endings); i++) {
        rest = before(rest, endings[i]);
    }
    entry.message = before(rest, "?");
    /* The pid file is in memory too. */
    entry.severe = entry.message.length > 0 &&
                   !reeve_span_starts(entry.message, REEVE_SPAN("unlink() \"/proc/self/fd/"));
    return entry;
}

void reeve_nginx_log_relay(reeve_nginx_log *log, const char *line, reeve_time now, FILE *out)
{
    reeve_nginx_entry entry = reeve_nginx_log_parse(line);
    if (!entry.severe) {
        return;
    }
    if (now >= log->minute_ends) {
        *log = (reeve_nginx_log){.minute_ends = now + REEVE_MINUTE};
    }
    char text[sizeof log->last];
    if (strcmp(reeve_text_printable(entry.message, text, sizeof text), log->last) == 0) {
        return;
    }
    memcpy(log->last, text, sizeof text);
    if (++log->lines <= LINES_A_MINUTE) {
        fprintf(out, "portreeve: nginx: %s\n", text);
    } else if (log->lines == LINES_A_MINUTE + 1) {
        fputs("portreeve: nginx has more errors, which are left out for this minute\n", out);
    }
}
