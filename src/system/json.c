#include "system/json.h"

#include <stdlib.h>

#include "base/text.h"
#include "system/clock.h"
#include "system/memory.h"

json_t *reeve_json_span(reeve_span bytes)
{
    size_t size = REEVE_PRINTABLE_SIZE(bytes.length);
    char *printable = reeve_allocate(size);
    json_t *string = json_string(reeve_text_printable(bytes, printable, size));
    free(printable);
    return string;
}

json_t *reeve_json_text(const char *text)
{
    return reeve_json_span(reeve_span_of(text));
}

json_t *reeve_json_time(reeve_time time)
{
    char text[REEVE_TIME_TEXT_SIZE];
    return time ? json_string(reeve_clock_format(time, text)) : json_null();
}

const char *reeve_json_get_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

long long reeve_json_get_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}
