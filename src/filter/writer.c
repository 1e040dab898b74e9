#include "filter/writer.h"

#include <stdio.h>

void reeve_writer_put(reeve_writer *writer, reeve_span text)
{
    if (text.length > 0 && writer->length + text.length <= writer->capacity) {
        memcpy(writer->buffer + writer->length, text.data, text.length);
    }
    writer->length += text.length;
}

void reeve_writer_put_number(reeve_writer *writer, unsigned number)
{
    char digits[16];
    snprintf(digits, sizeof digits, "%u", number);
    reeve_writer_put(writer, reeve_span_of(digits));
}

static void put_html_byte(reeve_writer *writer, const char *byte)
{
    static const char *const entities[] = {
        ['"'] = "&quot;", ['&'] = "&amp;", ['\''] = "&#39;", ['<'] = "&lt;", ['>'] = "&gt;"};
    unsigned char code = (unsigned char)*byte;
    const char *entity = code < REEVE_COUNT(entities) ? entities[code] : NULL;
    reeve_writer_put(writer, entity ? reeve_span_of(entity) : (reeve_span){byte, 1});
}

void reeve_writer_put_html(reeve_writer *writer, reeve_span text)
{
    for (size_t i = 0; i < text.length; i++) {
        put_html_byte(writer, text.data + i);
    }
}

void reeve_writer_put_local_url(reeve_writer *writer, reeve_span target, bool in_html)
{
    if (!reeve_span_starts(target, REEVE_SPAN("/"))) {
        target = REEVE_SPAN("/");
    }
    /* Browsers read two leading slashes of either sort as a host, but drop a "/." before them. */
    if (target.length > 1 && (target.data[1] == '/' || target.data[1] == '\\')) {
        reeve_writer_put(writer, REEVE_SPAN("/."));
    }
    for (size_t i = 0; i < target.length; i++) {
        unsigned char byte = (unsigned char)target.data[i];
        if (byte <= ' ' || byte >= 0x7f) {
            const char *hex = "0123456789ABCDEF";
            reeve_writer_put(writer,
                             (reeve_span){(char[]){'%', hex[byte >> 4], hex[byte & 15]}, 3});
        } else if (in_html) {
            put_html_byte(writer, target.data + i);
        } else {
            reeve_writer_put(writer, (reeve_span){target.data + i, 1});
        }
    }
}

reeve_span reeve_writer_since(const reeve_writer *writer, size_t start)
{
    return writer->length <= writer->capacity
               ? (reeve_span){writer->buffer + start, writer->length - start}
               : REEVE_SPAN("");
}
