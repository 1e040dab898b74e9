#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void reeve_error_set(reeve_error *error, const char *format, ...)
{
    /* Formatted apart, so that the old text may be one of the arguments. */
    reeve_error fresh;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.text, sizeof fresh.text, format, arguments);
    va_end(arguments);
    /* Quoted input must not break the line or steer a terminal. */
    for (char *byte = fresh.text; *byte; byte++) {
        if ((unsigned char)*byte < ' ' || *byte == '\x7f') {
            *byte = '?';
        }
    }
    *error = fresh;
}
