#include "logs/content.h"

#include <ctype.h>

#include "filter/traits.h"

enum {
    WORD_MAX = 16
};

/* Each word stands between spaces. */
static const char *const extensions[REEVE_CONTENT_FILE] = {
    [REEVE_CONTENT_PAGE] = " php html htm aspx asp jsp do action cgi pl cfm shtml xhtml phtml ",
    [REEVE_CONTENT_CODE] = " js css woff2 woff mjs ttf otf eot wasm webmanifest ",
    [REEVE_CONTENT_MEDIA] = " png jpg jpeg gif svg ico webp avif bmp mp4 webm mp3 ogg m4a m4s ts "
                            "vtt pbf mvt ",
    [REEVE_CONTENT_DATA] = " json xml rss atom rdf ics m3u8 ashx asmx svc ",
};
static const char data_folders[] =
    " api v1 v2 v3 v4 graphql rest rpc json ajax feed feeds rss atom "
    "refs dav webdav hook hooks webhook webhooks ";
static const char password_words[] = " login logon signin sign auth authenticate session sessions "
                                     "password ";

static bool lists(const char *list, reeve_span word)
{
    char needle[WORD_MAX + 3] = " ";
    if (word.length < 2 || word.length > WORD_MAX) {
        return false;
    }
    for (size_t i = 0; i < word.length; i++) {
        needle[i + 1] = isalnum((unsigned char)word.data[i]) ? (char)(word.data[i] | 0x20) : '?';
    }
    needle[word.length + 1] = ' ';
    return strstr(list, needle) != NULL;
}

static bool mentions(reeve_span text, const char *list)
{
    size_t start = 0;
    for (size_t end = 0; end <= text.length; end++) {
        if (end == text.length || !isalnum((unsigned char)text.data[end])) {
            if (lists(list, (reeve_span){text.data + start, end - start})) {
                return true;
            }
            start = end + 1;
        }
    }
    return false;
}

reeve_content reeve_content_guess(reeve_span path)
{
    reeve_span extension = reeve_span_after(path, reeve_path_stem(path).length + 1);
    reeve_content content = REEVE_CONTENT_PAGE;
    while (extension.length > 0 && content < REEVE_CONTENT_FILE &&
           !lists(extensions[content], extension)) {
        content++;
    }
    return content == REEVE_CONTENT_PAGE && mentions(path, data_folders) ? REEVE_CONTENT_DATA
                                                                         : content;
}

bool reeve_content_takes_password(reeve_span path, reeve_span query)
{
    return mentions(path, password_words) || mentions(query, password_words);
}
