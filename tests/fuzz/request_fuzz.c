/*
 * From requests and responses to contexts, decisions and answers. The input's first line names the
 * model by a digit. Then come exchanges, each closed by an empty line:
 *
 *     GET /target          @ address    x repeats    + seconds to wait    < status and type
 *     Name: value          ! site       o observes                        > Name: value
 */
#include "node.h"

enum {
    HEADERS_MAX = 32,
    REQUESTS_MAX = 96 /* for each input */
};

typedef struct {
    reeve_request request;
    reeve_response response;
    reeve_header sent[HEADERS_MAX], received[HEADERS_MAX];
    unsigned repeats;
    reeve_time wait;
} exchange;

static unsigned number_in(reeve_span text)
{
    unsigned number = 0;
    for (size_t i = 0; i < text.length && i < 6; i++) {
        number = number * 10 + (unsigned char)text.data[i] % 16;
    }
    return number;
}

static void add_header(reeve_header *headers, size_t *count, reeve_span line)
{
    reeve_span name = reeve_span_cut(&line, ':');
    if (*count < HEADERS_MAX) {
        headers[(*count)++] = (reeve_header){fuzz_copy(name), fuzz_copy(reeve_span_trim(line))};
    }
}

static void read_line(exchange *next, reeve_span line)
{
    reeve_span rest = reeve_span_after(line, 2);
    switch (line.length > 1 && line.data[1] == ' ' ? line.data[0] : '\0') {
    case '@':
        (void)!reeve_address_parse(fuzz_copy(rest), &next->request.address);
        break;
    case '!':
        next->request.site = fuzz_copy(rest);
        break;
    case 'o':
        next->request.observe = true;
        break;
    case 'x':
        next->repeats = number_in(rest);
        break;
    case '+':
        next->wait = number_in(rest) * REEVE_SECOND;
        break;
    case '<':
        next->response.status = number_in(reeve_span_cut(&rest, ' '));
        next->response.content_type = fuzz_copy(reeve_span_cut(&rest, ' '));
        next->response.length = (int64_t)number_in(reeve_span_cut(&rest, ' ')) - 1;
        next->response.etag = fuzz_copy(rest);
        next->response.has_modification_time = rest.length % 2 == 1;
        break;
    case '>':
        add_header(next->received, &next->response.header_count, rest);
        break;
    default:
        add_header(next->sent, &next->request.header_count, line);
    }
}

static void read_exchange(reeve_span *input, exchange *next)
{
    reeve_span target = reeve_span_cut(input, '\n');
    reeve_span method = reeve_span_cut(&target, ' ');
    reeve_span query = target;
    reeve_span path = reeve_span_cut(&query, '?');
    *next = (exchange){.request = {.site = REEVE_SPAN(SITE_NAME),
                                   .method = fuzz_copy(method),
                                   .target = fuzz_copy(target),
                                   .path = fuzz_copy(path),
                                   .query = fuzz_copy(query),
                                   .headers = next->sent,
                                   .body_length = (int64_t)(target.length % 3) * 40 - 1,
                                   .http_version = 1001,
                                   .encrypted = true},
                       .response = {.status = 200, .headers = next->received, .origin_ms = 80}};
    for (reeve_span line; (line = reeve_span_cut(input, '\n')).length > 0;) {
        read_line(next, line);
    }
}

void fuzz_prepare(void)
{
    for (fuzz_model which = 0; which <= MODEL_FLEET; which++) {
        node_model(which);
    }
}

void fuzz_one(reeve_span input)
{
    fuzz_node *node =
        node_start(node_model(number_in(reeve_span_cut(&input, '\n')) % (MODEL_FLEET + 1)));
    EXPECT(node);
    for (unsigned served = 0; input.length > 0 && served < REQUESTS_MAX;) {
        exchange next;
        read_exchange(&input, &next);
        char *last = next.request.path.length > 1
                         ? (char *)next.request.path.data + next.request.path.length - 1
                         : &(char){0};
        for (unsigned i = 0; i <= next.repeats && served < REQUESTS_MAX; i++, served++) {
            node->now += next.wait + 10;
            node_serve(node, &next.request, &next.response);
            *last = (char)(*last + (*last >= '0' && *last < 'z' && next.repeats % 2 == 0));
        }
    }
    reeve_filter_flush(&node->filter);
}
