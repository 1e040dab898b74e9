/* A page and its scripts as the patrol surveys them, which an intruder may have written. */
#include "harness.h"
#include "patrol/markup.h"

void fuzz_prepare(void)
{
    json_object_seed(1);
}

static json_t *survey(reeve_span html)
{
    return reeve_markup_survey(html, "https://site.example/a/b",
                               &(reeve_config_component){.links = "template"}, &(reeve_error){0});
}

void fuzz_one(reeve_span input)
{
    json_t *first = survey(input);
    EXPECT(!first || json_is_object(json_object_get(first, "items")));
    const char *identity;
    json_t *item;
    json_object_foreach (json_object_get(first, "items"), identity, item) {
        const char *subject = json_string_value(json_array_get(item, 1));
        EXPECT(subject && !strpbrk(subject, "\r\n\033"));
    }
    /* A page that has not changed must never look changed. */
    json_t *second = survey(fuzz_copy(input));
    EXPECT(first ? json_equal(first, second) : !second);
    json_decref(first);
    json_decref(second);
}
