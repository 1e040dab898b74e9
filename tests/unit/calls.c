#include "calls.h"

#include <stdarg.h>
#include <stdio.h>

const call_kind call_page = {PURPOSE_PAGE, .type = "text/html"};
const call_kind call_missing = {PURPOSE_PAGE, .status = 404, .type = "text/html"};
const call_kind call_json = {PURPOSE_DATA, .type = "application/json"};

unsigned call_draw(virtual_stage *stage, unsigned bound)
{
    return reeve_random_below(&stage->random, bound);
}

static size_t set_header(reeve_header *headers, size_t count, reeve_span line)
{
    reeve_span name = reeve_span_cut(&line, ':');
    size_t place = 0;
    while (place < count && !reeve_span_equals(headers[place].name, name)) {
        place++;
    }
    headers[place] = (reeve_header){name, line};
    return REEVE_MAX(count, place + 1);
}

bool call_send(virtual_stage *stage, virtual_client *client, const call_kind *kind,
               const char *format, ...)
{
    char target[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(target, sizeof target, format, arguments);
    va_end(arguments);
    reeve_header headers[CLIENT_HEADERS_MAX + 1];
    reeve_request request = client_request(client, kind->purpose, target, headers);
    if (kind->method) {
        request.method = reeve_span_of(kind->method);
    }
    if (kind->header) {
        request.header_count =
            set_header(headers, request.header_count, reeve_span_of(kind->header));
    }
    reeve_header location = {REEVE_SPAN("Location"),
                             reeve_span_of(kind->location ? kind->location : "")};
    reeve_response response = {.status = kind->status ? kind->status : 200,
                               .content_type = reeve_span_of(kind->type ? kind->type : ""),
                               .length = kind->type ? 300 + call_draw(stage, 30000) : 0,
                               .has_modification_time = kind->is_file,
                               .headers = &location,
                               .header_count = kind->location != NULL,
                               .origin_ms = 60};
    return stage_exchange(stage, client, request, response).reached_site;
}

virtual_client call_newcomer(virtual_stage *stage, virtual_software software)
{
    virtual_client client = client_create(software, &stage->random);
    client_borrow_name(&client, software, &(reeve_random){1});
    return client;
}

unsigned call_scan(virtual_stage *stage, virtual_software software, const call_kind *kind,
                   unsigned paths, reeve_time gap)
{
    virtual_client scanner = call_newcomer(stage, software);
    unsigned reached = 0;
    for (unsigned i = 0; i < paths; i++) {
        char word[9] = "";
        for (size_t letter = 0; letter < sizeof word - 1; letter++) {
            word[letter] = (char)('a' + call_draw(stage, 26));
        }
        reached += call_send(stage, &scanner, kind, "/%s.php", word);
        scene_pass_time(stage, gap);
    }
    return reached;
}
