/* Where Redis is, and its password. */
#include <event2/http.h>
#include <stdlib.h>
#include <sys/un.h>

#include "config/setting.h"
#include "config/text_file.h"

enum {
    DEFAULT_PORT = 6379,
    DATABASE_DIGITS_MAX = 4,
    PASSWORD_FILE_SIZE_MAX = 4096
};

/* NULL for an empty text. */
static const char *decoded(reeve_pool *pool, reeve_span text)
{
    char *plain = evhttp_uridecode(reeve_pool_copy(pool, text), false, NULL);
    const char *copy = plain && plain[0] ? reeve_pool_copy(pool, reeve_span_of(plain)) : NULL;
    free(plain);
    return copy;
}

static bool read_socket(const struct evhttp_uri *uri, reeve_pool *pool,
                        reeve_redis_address *address)
{
    const char *host = evhttp_uri_get_host(uri);
    address->name = address->socket = decoded(pool, reeve_span_of(evhttp_uri_get_path(uri)));
    return (!host || !host[0]) && address->socket && address->socket[0] == '/' &&
           strlen(address->socket) < sizeof((struct sockaddr_un *)0)->sun_path;
}

static bool read_host(const struct evhttp_uri *uri, reeve_pool *pool, reeve_redis_address *address)
{
    const char *host = evhttp_uri_get_host(uri);
    const char *database = evhttp_uri_get_path(uri);
    database += database[0] == '/';
    int port = evhttp_uri_get_port(uri);
    if (!host || !host[0] || port == 0 || strlen(database) > DATABASE_DIGITS_MAX ||
        database[strspn(database, "0123456789")]) {
        return false;
    }
    size_t bracket = host[0] == '[';
    address->host = reeve_pool_copy(pool, (reeve_span){host + bracket, strlen(host) - 2 * bracket});
    address->port = port < 0 ? DEFAULT_PORT : (uint16_t)port;
    address->database = (unsigned)strtoul(database, NULL, 10);
    address->name =
        reeve_pool_format(pool, "%s:%u%s%s", host, address->port, address->database ? "/" : "",
                          address->database ? database : "");
    return true;
}

static bool read_uri(const struct evhttp_uri *uri, reeve_pool *pool, reeve_redis_address *address)
{
    const char *scheme = evhttp_uri_get_scheme(uri);
    const char *credentials = evhttp_uri_get_userinfo(uri);
    if (credentials) {
        reeve_span password = reeve_span_of(credentials);
        /* As for redis-cli, a word without a colon is the password. */
        if (strchr(credentials, ':')) {
            address->user = decoded(pool, reeve_span_cut(&password, ':'));
        }
        address->password = decoded(pool, password);
    }
    return scheme && !evhttp_uri_get_query(uri) && !evhttp_uri_get_fragment(uri) &&
           (strcmp(scheme, "unix") == 0
                ? read_socket(uri, pool, address)
                : strcmp(scheme, "redis") == 0 && read_host(uri, pool, address));
}

/* No error may quote the URL, which can hold a password. */
static bool parse_redis(const reeve_value *value, void *member, reeve_error *error)
{
    if (reeve_span_starts(reeve_span_of(value->text), REEVE_SPAN("rediss:"))) {
        return REEVE_FAIL(error, "cannot use TLS; reach Redis over a private network or a tunnel");
    }
    reeve_redis_address *address = memset(member, 0, sizeof *address);
    struct evhttp_uri *uri = evhttp_uri_parse(value->text);
    bool valid = uri && read_uri(uri, value->pool, address);
    if (uri) {
        evhttp_uri_free(uri);
    }
    return valid || REEVE_FAIL(error, "takes redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE] or "
                                      "unix:/PATH; percent-encode any odd character of a password");
}

static bool parse_password_file(const reeve_value *value, void *member, reeve_error *error)
{
    reeve_span text;
    if (!reeve_text_file_read(value->pool, reeve_value_path(value), PASSWORD_FILE_SIZE_MAX, &text,
                              error)) {
        return REEVE_FAIL(error, "is of no use: %s", error->text);
    }
    reeve_span line = reeve_span_cut(&text, '\n');
    *(const char **)member = reeve_pool_copy(value->pool, line);
    return line.length > 0 || REEVE_FAIL(error, "has an empty first line; put the password there");
}

const reeve_value_type reeve_value_redis = {"URL", sizeof(reeve_redis_address), parse_redis};
const reeve_value_type reeve_value_password = {"FILE", sizeof(char *), parse_password_file};
