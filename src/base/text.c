#include "base/text.h"

#include <stdint.h>
#include <stdio.h>

static bool is_shown(uint32_t code)
{
    static const uint32_t hidden[][2] = {
        {0x00, 0x1f},     {0x7f, 0x9f},     {0x061c, 0x061c}, {0x200e, 0x200f},
        {0x2028, 0x202e}, {0x2066, 0x2069}, {0xd800, 0xdfff}, {0x110000, UINT32_MAX},
    };
    for (size_t i = 0; i < REEVE_COUNT(hidden); i++) {
        if (code >= hidden[i][0] && code <= hidden[i][1]) {
            return false;
        }
    }
    return true;
}

/* The length of the first character, or 0 if it is malformed or not to be shown. */
static size_t shown_length(reeve_span bytes)
{
    static const uint32_t least_code[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t lead = (uint8_t)bytes.data[0];
    size_t length = lead < 0x80 ? 1 : lead < 0xc0 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (length == 0 || length > bytes.length || lead >= 0xf8) {
        return 0;
    }
    uint32_t code = length == 1 ? lead : lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes.data[i] & 0xc0) != 0x80) {
            return 0;
        }
        code = code << 6 | (bytes.data[i] & 0x3fU);
    }
    return code >= least_code[length] && is_shown(code) ? length : 0;
}

const char *reeve_text_printable(reeve_span bytes, char *text, size_t size)
{
    size_t used = 0;
    while (bytes.length > 0) {
        size_t length = shown_length(bytes);
        if (used + (length ? length : 4) >= size) {
            break;
        }
        if (length) {
            memcpy(text + used, bytes.data, length);
            used += length;
        } else {
            used += (size_t)snprintf(text + used, size - used, "\\x%02x", (uint8_t)bytes.data[0]);
        }
        bytes = reeve_span_after(bytes, length ? length : 1);
    }
    text[used] = '\0';
    return text;
}
