#include "sim/filter_corpus.h"

#include <stdlib.h>

#include "base/text.h"
#include "sim/sheet.h"
#include "system/memory.h"

enum {
    CLASS,
    METHOD,
    TARGET,
    AGENT,
    COLUMNS
};

enum {
    SHOWN_SIZE = 64
};

static const char *const COLUMN_NAMES[COLUMNS] = {"class", "method", "target", "agent"};

typedef struct {
    reeve_corpus *corpus;
    const char *rewards_path;
    size_t columns[COLUMNS]; /* of the file being read */
    size_t width;
} corpus_reader;

/* `class_count` if there is none of that name. */
static unsigned find_class(const reeve_corpus *corpus, reeve_span name)
{
    unsigned index = 0;
    while (index < corpus->class_count &&
           !reeve_span_equals(name, reeve_span_of(corpus->classes[index].name))) {
        index++;
    }
    return index;
}

static const char *copy_field(reeve_corpus *corpus, const reeve_sheet_row *row, size_t column)
{
    return reeve_pool_copy(&corpus->texts, reeve_sheet_field(row, column));
}

static bool read_rewards_header(const reeve_sheet_row *row, corpus_reader *reader,
                                reeve_error *error)
{
    unsigned actions = reader->corpus->actions = (unsigned)row->count - 1;
    reader->columns[CLASS] = reeve_sheet_column(row, COLUMN_NAMES[CLASS]);
    size_t pass = reeve_sheet_column(row, "pass");
    if (pass != SIZE_MAX && pass > (reader->columns[CLASS] == 0)) {
        return reeve_sheet_fail(row, error, "\"pass\" must be the first action; move its column");
    }
    return (reader->columns[CLASS] != SIZE_MAX && actions >= 2 && actions <= REEVE_ACTIONS_MAX) ||
           reeve_sheet_fail(row, error, "the header must be \"class\" and 2 to %d actions' names",
                            REEVE_ACTIONS_MAX);
}

static bool read_class(const reeve_sheet_row *row, void *context, reeve_error *error)
{
    corpus_reader *reader = context;
    reeve_corpus *corpus = reader->corpus;
    if (row->index == 0) {
        return read_rewards_header(row, reader, error);
    }
    size_t name_column = reader->columns[CLASS];
    if (row->count != corpus->actions + 1) {
        return reeve_sheet_fail(row, error, "%zu rewards for %u actions; give one for each",
                                row->count - 1, corpus->actions);
    }
    if (find_class(corpus, row->fields[name_column]) < corpus->class_count) {
        return reeve_sheet_fail(row, error, "this class is listed twice; remove one row");
    }
    if (corpus->class_count == REEVE_CORPUS_CLASSES_MAX) {
        return reeve_sheet_fail(row, error, "more than %d classes; merge some",
                                REEVE_CORPUS_CLASSES_MAX);
    }
    reeve_corpus_class *added = &corpus->classes[corpus->class_count++];
    for (unsigned action = 0; action < corpus->actions; action++) {
        size_t column = action < name_column ? action : action + 1;
        if (!reeve_sheet_number(row, column, "reward", 0, 1, &added->means[action], error)) {
            return false;
        }
    }
    added->name = copy_field(corpus, row, name_column);
    return true;
}

static bool read_visits_header(const reeve_sheet_row *row, corpus_reader *reader,
                               reeve_error *error)
{
    reader->width = row->count;
    for (unsigned i = 0; i < COLUMNS; i++) {
        reader->columns[i] = reeve_sheet_column(row, COLUMN_NAMES[i]);
        if (reader->columns[i] == SIZE_MAX) {
            return reeve_sheet_fail(row, error,
                                    "no column \"%s\"; the header must name class, method, target "
                                    "and agent",
                                    COLUMN_NAMES[i]);
        }
    }
    return true;
}

static bool read_visit(const reeve_sheet_row *row, void *context, reeve_error *error)
{
    corpus_reader *reader = context;
    reeve_corpus *corpus = reader->corpus;
    if (row->index == 0) {
        return read_visits_header(row, reader, error);
    }
    if (row->count > reader->width) {
        return reeve_sheet_fail(row, error,
                                "more fields than columns; quote those with separators");
    }
    reeve_span name = reeve_sheet_field(row, reader->columns[CLASS]);
    unsigned class_index = find_class(corpus, name);
    if (class_index == corpus->class_count) {
        char shown[SHOWN_SIZE];
        return reeve_sheet_fail(row, error, "class \"%s\" has no rewards; add a row for it to %s",
                                reeve_text_printable(name, shown, sizeof shown),
                                reader->rewards_path);
    }
    if (corpus->visit_count == REEVE_CORPUS_VISITS_MAX) {
        return reeve_sheet_fail(row, error, "more than %d visits; take a sample",
                                REEVE_CORPUS_VISITS_MAX);
    }
    corpus->visits[corpus->visit_count++] =
        (reeve_corpus_visit){.method = copy_field(corpus, row, reader->columns[METHOD]),
                             .target = copy_field(corpus, row, reader->columns[TARGET]),
                             .agent = copy_field(corpus, row, reader->columns[AGENT]),
                             .class_index = class_index};
    return true;
}

static int compare_contexts(const reeve_corpus_visit *a, const reeve_corpus_visit *b)
{
    int order = strcmp(a->method, b->method);
    order = order != 0 ? order : strcmp(a->target, b->target);
    return order != 0 ? order : strcmp(a->agent, b->agent);
}

static int compare_visits(const void *left, const void *right)
{
    const reeve_corpus_visit *a = left;
    const reeve_corpus_visit *b = right;
    int order = compare_contexts(a, b);
    return order != 0 ? order : (int)a->class_index - (int)b->class_index;
}

static void number_contexts(reeve_corpus *corpus)
{
    reeve_corpus_visit *visits = corpus->visits;
    qsort(visits, corpus->visit_count, sizeof *visits, compare_visits);
    for (unsigned i = 0; i < corpus->visit_count; i++) {
        corpus->context_count += i == 0 || compare_contexts(&visits[i - 1], &visits[i]) != 0;
        visits[i].context = corpus->context_count - 1;
    }
}

reeve_corpus *reeve_corpus_read(const char *visits_path, const char *rewards_path,
                                reeve_error *error)
{
    reeve_corpus *corpus = reeve_allocate(sizeof *corpus);
    corpus_reader reader = {.corpus = corpus, .rewards_path = rewards_path};
    bool read = reeve_sheet_read(rewards_path, read_class, &reader, error) &&
                reeve_sheet_read(visits_path, read_visit, &reader, error) &&
                (corpus->visit_count > 0 ||
                 REEVE_FAIL(error, "%s has only a header; add a row for each visit", visits_path));
    if (!read) {
        reeve_corpus_free(corpus);
        return NULL;
    }
    number_contexts(corpus);
    return corpus;
}

void reeve_corpus_free(reeve_corpus *corpus)
{
    reeve_pool_free(&corpus->texts);
    free(corpus);
}
