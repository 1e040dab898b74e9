#include "logs/escapes.h"

#include <sodium.h>

#include "logs/scan.h"

/* Reads `count` bytes in hexadecimal after the prefix, as one number; -1 if they do not follow. */
static int scan_hex(reeve_span *rest, reeve_span prefix, size_t count)
{
    uint8_t bytes[2];
    if (!reeve_span_starts(*rest, prefix) || rest->length < prefix.length + 2 * count ||
        sodium_hex2bin(bytes, count, rest->data + prefix.length, 2 * count, NULL, NULL, NULL) !=
            0) {
        return -1;
    }
    *rest = reeve_span_after(*rest, prefix.length + 2 * count);
    return count == 1 ? bytes[0] : bytes[0] << 8 | bytes[1];
}

static char scan_next(reeve_span *rest)
{
    char byte = rest->data[0];
    *rest = reeve_span_after(*rest, 1);
    return byte;
}

/* Servers use \u only for ASCII and for what is not to be shown, which can stay as it is. */
static char scan_escape(reeve_span *rest)
{
    static const char letters[] = "\"\\/bfnrtv";
    static const char meanings[] = "\"\\/\b\f\n\r\t\v";
    reeve_span after = *rest;
    int code = scan_hex(&after, REEVE_SPAN("\\u"), 2);
    code = code >= 0x80 ? -1 : code >= 0 ? code : scan_hex(&after, REEVE_SPAN("\\x"), 1);
    if (code >= 0) {
        *rest = after;
        return (char)code;
    }
    const char *letter =
        rest->length > 1 ? memchr(letters, rest->data[1], sizeof letters - 1) : NULL;
    *rest = reeve_span_after(*rest, letter ? 2 : 1);
    return letter ? meanings[letter - letters] : '\\';
}

reeve_span reeve_unescape_text(reeve_span text, char *room)
{
    size_t length = 0;
    while (text.length > 0) {
        room[length++] = text.data[0] == '\\' ? scan_escape(&text) : scan_next(&text);
    }
    return (reeve_span){room, length};
}

reeve_span reeve_unescape_spaces(reeve_span text, char *room)
{
    for (size_t i = 0; i < text.length; i++) {
        room[i] = text.data[i] == '+' ? ' ' : text.data[i];
    }
    return (reeve_span){room, text.length};
}

reeve_span reeve_unescape_path(reeve_span path, char *room)
{
    size_t length = 0;
    while (path.length > 0) {
        int code = path.data[0] == '%' ? scan_hex(&path, REEVE_SPAN("%"), 1) : -1;
        room[length] = code >= 0 ? (char)code : scan_next(&path);
        length += length == 0 || room[length] != '/' || room[length - 1] != '/';
    }
    return (reeve_span){room, length};
}
