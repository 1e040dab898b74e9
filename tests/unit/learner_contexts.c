#include "learner_contexts.h"

#include <stdio.h>

#include "test.h"

enum {
    TEXT_SIZE = 1024,
    VOCABULARY = 12
};

reeve_learner *test_learner(reeve_learner_kind kind, unsigned actions, bool live)
{
    reeve_learner_options options = {kind, actions, live, {{7}}};
    return reeve_learner_init(test_malloc(reeve_learner_size(&options)), &options);
}

/* Mostly up to 5 tokens, and now and then more than a point holds. */
static reeve_span make_text(reeve_random *random, const char *const *endings, char *text)
{
    unsigned count = reeve_random_below(random, 20) == 0 ? 40 : reeve_random_below(random, 6);
    size_t length = 0;
    for (unsigned i = 0; i < count; i++) {
        unsigned word = reeve_random_below(random, count > VOCABULARY ? 1000 : VOCABULARY);
        const char *ending = endings[reeve_random_below(random, 4)];
        length += snprintf(text + length, TEXT_SIZE - length, "w%u%s", word, ending);
    }
    return (reeve_span){text, length};
}

void test_describe(const reeve_learner *learner, uint64_t number, reeve_description *description)
{
    static const char *const separators[] = {"/", "/", ".", "?&"};
    static const char *const versions[] = {" ", "/1.0 ", "/1.25 ", "/7 "};
    char target[TEXT_SIZE];
    char agent[TEXT_SIZE];
    reeve_random random = {reeve_hash_mix(number, 1)};
    reeve_span target_text = make_text(&random, separators, target);
    reeve_span agent_text = make_text(&random, versions, agent);
    reeve_learner_describe(learner, reeve_span_of(number % 7 == 0 ? "POST" : "GET"), target_text,
                           agent_text, description);
}
