#include "logs/content.h"

#include <endian.h>
#include <stdint.h>

#include "filter/traits.h"

/* Words are compared as one number, so only their first eight letters count. */
typedef char word[sizeof(uint64_t) + 1];

static const word page_extensions[] = {"php", "html",  "htm",    "aspx",  "asp",
                                       "jsp", "do",    "action", "cgi",   "pl",
                                       "cfm", "shtml", "xhtml",  "phtml", ""};
static const word code_extensions[] = {"js",  "css", "woff2", "woff",     "mjs", "ttf",
                                       "otf", "eot", "wasm",  "webmanif", ""};
static const word media_extensions[] = {"png",  "jpg", "jpeg", "gif",  "svg", "ico", "webp",
                                        "avif", "bmp", "mp4",  "webm", "mp3", "ogg", "m4a",
                                        "m4s",  "ts",  "vtt",  "pbf",  "mvt", ""};
static const word data_extensions[] = {"json", "xml",  "rss",  "atom", "rdf", "ics",
                                       "m3u8", "ashx", "asmx", "svc",  ""};
static const word data_words[] = {"api",   "v1",      "v2",       "v3",   "v4",     "graphql",
                                  "rest",  "rpc",     "json",     "ajax", "feed",   "feeds",
                                  "rss",   "atom",    "refs",     "dav",  "webdav", "hook",
                                  "hooks", "webhook", "webhooks", ""};
static const word feed_words[] = {"feed", "feeds", "rss", "rss2", "atom", ""};
static const word picture_words[] = {"thumb",  "thumbs", "thumbnai", "preview", "avatar", "avatars",
                                     "tile",   "tiles",  "image",    "images",  "img",    "photo",
                                     "photos", "icon",   "cover",    ""};
static const word password_words[] = {"login", "logon", "signin", "sign", "password", ""};
static const word session_words[] = {"auth", "authenti", "session", "sessions", "token", ""};

static bool is_letter_or_digit(char byte)
{
    return (unsigned)((byte | 0x20) - 'a') < 26 || (unsigned)(byte - '0') < 10;
}

static uint64_t pack(reeve_span text)
{
    uint64_t wanted = 0;
    for (size_t i = 0; i < REEVE_MIN(text.length, sizeof wanted); i++) {
        wanted |= (uint64_t)((uint8_t)text.data[i] | 0x20) << 8 * i;
    }
    return htole64(wanted);
}

static bool lists(const word *list, uint64_t wanted)
{
    while (list[0][0] != '\0' && memcmp(list[0], &wanted, sizeof wanted) != 0) {
        list++;
    }
    return list[0][0] != '\0';
}

static bool mentions(reeve_span text, const word *list)
{
    size_t start = 0;
    for (size_t end = 0; text.length > 0 && end <= text.length; end++) {
        if (end == text.length || !is_letter_or_digit(text.data[end])) {
            if (end > start && lists(list, pack((reeve_span){text.data + start, end - start}))) {
                return true;
            }
            start = end + 1;
        }
    }
    return false;
}

reeve_content reeve_content_guess(reeve_span path)
{
    /* The commonest first. */
    static const struct {
        const word *extensions;
        reeve_content content;
    } types[] = {{code_extensions, REEVE_CONTENT_CODE},
                 {media_extensions, REEVE_CONTENT_MEDIA},
                 {data_extensions, REEVE_CONTENT_DATA}};
    reeve_span extension = reeve_span_after(path, reeve_path_stem(path).length + 1);
    uint64_t packed = pack(extension);
    for (size_t i = 0; extension.length > 0 && i < REEVE_COUNT(types); i++) {
        if (lists(types[i].extensions, packed)) {
            return types[i].content;
        }
    }
    if (extension.length > 0 && !lists(page_extensions, packed)) {
        return REEVE_CONTENT_FILE;
    }
    return mentions(path, data_words) ? REEVE_CONTENT_DATA : REEVE_CONTENT_PAGE;
}

bool reeve_content_is_feed(reeve_span path, reeve_span query)
{
    return mentions(path, feed_words) || mentions(query, feed_words);
}

bool reeve_content_names_picture(reeve_span path)
{
    return mentions(path, picture_words);
}

bool reeve_content_takes_password(reeve_span path, reeve_span query, bool refused)
{
    return mentions(path, password_words) || mentions(query, password_words) ||
           (refused && mentions(path, session_words));
}
