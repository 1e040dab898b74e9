#include "daemon/trouble.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "system/clock.h"

#define LOG_INTERVAL REEVE_MINUTE
#define EVENT_SHOWN_FOR (10 * REEVE_MINUTE)

void reeve_log(const char *format, ...)
{
    char line[2048];
    char printable[sizeof line];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "portreeve: %s\n",
            reeve_text_printable(reeve_span_of(line), printable, sizeof printable));
}

const char *reeve_trouble_name(reeve_trouble trouble)
{
    static const char *const names[REEVE_TROUBLES] = {
        [REEVE_TROUBLE_STATE_FOLDER] = "state_folder",
        [REEVE_TROUBLE_STORE] = "store",
        [REEVE_TROUBLE_LINK_FOLDER] = "link_folder",
        [REEVE_TROUBLE_MODEL] = "model",
        [REEVE_TROUBLE_CONFIG] = "config",
        [REEVE_TROUBLE_DECISION_LOG] = "decision_log",
        [REEVE_TROUBLE_WEBHOOK] = "notify_webhook",
        [REEVE_TROUBLE_COMMAND] = "notify_command",
        [REEVE_TROUBLE_RESOLVER] = "resolver",
        [REEVE_TROUBLE_REDIS] = "redis",
        [REEVE_TROUBLE_ECHOES] = "echoes",
        [REEVE_TROUBLE_RESTART] = "restart",
        [REEVE_TROUBLE_REMOVAL] = "removal",
        [REEVE_TROUBLE_MODEL_CHANGED] = "model_changed",
        [REEVE_TROUBLE_CLOCK] = "clock",
    };
    return names[trouble];
}

bool reeve_troubles_note(reeve_troubles *troubles, reeve_trouble trouble, bool succeeded,
                         const reeve_error *error)
{
    if (succeeded) {
        troubles->faults[trouble].text[0] = '\0';
        return true;
    }
    troubles->faults[trouble] = *error;
    reeve_time now = reeve_clock_steady();
    if (now >= troubles->quiet_until[trouble]) {
        troubles->quiet_until[trouble] = now + LOG_INTERVAL;
        reeve_log("%s", error->text);
    }
    return false;
}

void reeve_troubles_tell(reeve_troubles *troubles, reeve_trouble trouble, const char *format, ...)
{
    reeve_error event;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(event.text, sizeof event.text, format, arguments);
    va_end(arguments);
    reeve_troubles_note(troubles, trouble, false, &event);
    troubles->shown_until[trouble] = reeve_clock_steady() + EVENT_SHOWN_FOR;
}

void reeve_troubles_drop_old_events(reeve_troubles *troubles)
{
    reeve_time now = reeve_clock_steady();
    for (reeve_trouble trouble = 0; trouble < REEVE_TROUBLES; trouble++) {
        if (troubles->shown_until[trouble] != 0 && now >= troubles->shown_until[trouble]) {
            troubles->faults[trouble].text[0] = '\0';
        }
    }
}
