/*
 * What an operator writes. The input up to its first NUL is a config file. What follows stands for
 * every file that it names, for a list of checksums, and line by line for the words of an order.
 */
#include <stdlib.h>

#include "admin/order.h"
#include "config/text_file.h"
#include "harness.h"
#include "patrol/checksums.h"

#define CONFIG_PATH "/portreeve.conf"

static reeve_span config_text, other_text;

/* Takes the place of the program's own, so that no input can open a real file. */
bool reeve_text_file_read(reeve_pool *pool, const char *path, size_t most, reeve_span *text,
                          reeve_error *error)
{
    reeve_span bytes = strcmp(path, CONFIG_PATH) == 0 ? config_text : other_text;
    *text = reeve_span_of(reeve_pool_copy(pool, bytes));
    return text->length <= most || REEVE_FAIL(error, "%s is too large", path);
}

void fuzz_prepare(void)
{
    json_object_seed(1);
    clearenv();
    setenv("HOME", "/home/operator", 1);
}

static void check_refusal(const reeve_error *error)
{
    EXPECT(error->text[0] != '\0' && !strpbrk(error->text, "\r\n\033"));
}

static void check_network(const reeve_network *network)
{
    char text[REEVE_ADDRESS_TEXT_SIZE];
    reeve_network again;
    EXPECT(network->bits <= 128);
    reeve_network_format(network, text);
    EXPECT(reeve_network_parse(reeve_span_of(text), &again));
    EXPECT(again.bits == network->bits && reeve_network_contains(&again, &network->address));
}

static void check_endpoint(const reeve_endpoint *endpoint)
{
    char text[REEVE_ENDPOINT_TEXT_SIZE];
    reeve_endpoint again;
    reeve_endpoint_format(endpoint, text);
    EXPECT(reeve_endpoint_parse(text, &again) && reeve_endpoint_equals(&again, endpoint));
}

/* These reach nginx's config unquoted. */
static void check_name(const char *name)
{
    EXPECT(!name || !strpbrk(name, " \t\n;{}\"'#$\\"));
}

static void read_config(void)
{
    reeve_config_flags flags;
    reeve_config_flags_init(&flags, REEVE_FLAGS_SERVE, NULL);
    flags.file = CONFIG_PATH;
    reeve_error error = {0};
    reeve_config *config = reeve_config_load(&flags, &error);
    if (!config) {
        check_refusal(&error);
        return;
    }
    for (size_t i = 0; i < config->rules.network_count; i++) {
        check_network(&config->rules.networks[i].network);
    }
    for (size_t i = 0; i < config->listen.count; i++) {
        check_endpoint(&config->listen.items[i]);
    }
    for (size_t i = 0; i < config->sites.count; i++) {
        check_name(config->sites.items[i].head.name);
        check_name(config->sites.items[i].upstream.host);
    }
    check_name(config->default_site.upstream.host);
    check_name(config->client_address_header);
    reeve_config_free(config);
}

static void read_checksums(void)
{
    reeve_error error = {0};
    const char *name = "/SHA256SUMS";
    json_t *checksums =
        reeve_checksums_read(&(reeve_texts){.items = &name, .count = 1}, "/srv", &error);
    if (!checksums) {
        check_refusal(&error);
    }
    json_decref(checksums);
}

/* NULL for an empty line. */
static const char *take_word(reeve_span *lines)
{
    reeve_span line = reeve_span_cut(lines, '\n');
    return line.length > 0 ? memcpy(fuzz_allocate(line.length + 1), line.data, line.length) : NULL;
}

static void read_order(reeve_span lines)
{
    reeve_order_text text = {.subject = take_word(&lines)};
    text.site = take_word(&lines);
    text.duration = take_word(&lines);
    for (; text.subject && text.kind < REEVE_ORDER_KINDS; text.kind++) {
        reeve_order order;
        reeve_error error = {0};
        if (!reeve_order_parse(&text, REEVE_DAY, &order, &error)) {
            check_refusal(&error);
            continue;
        }
        EXPECT(REEVE_TEXT_IS_CLOSED(order.subject) && REEVE_TEXT_IS_CLOSED(order.rule.site));
        EXPECT(text.duration ? order.rule.expires > REEVE_DAY : order.rule.expires == 0);
        check_network(&order.rule.network);
    }
}

void fuzz_one(reeve_span input)
{
    config_text = reeve_span_cut(&input, '\0');
    other_text = input;
    read_config();
    read_checksums();
    read_order(other_text);
}
