#include "store/json.h"

#include <stdlib.h>

#include "base/text.h"

json_t *reeve_json_span(reeve_span bytes)
{
    size_t size = REEVE_PRINTABLE_SIZE(bytes.length);
    char *printable = malloc(size);
    json_t *string = printable ? json_string(reeve_text_printable(bytes, printable, size)) : NULL;
    free(printable);
    return string;
}

json_t *reeve_json_text(const char *text)
{
    return reeve_json_span(reeve_span_of(text));
}
