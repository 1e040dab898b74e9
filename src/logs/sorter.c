#include "logs/sorter.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/prefetch.h"
#include "system/memory.h"

/* The older half of a window is handed on, so a line may be out of place by half of one. */
enum {
    WINDOW_LINES = 32768,
    WINDOW_BYTES = 32 << 20,
    PLACES = WINDOW_LINES / 2 + WINDOW_LINES,
    USUAL_TEXT_BYTES = 400, /* room of this size is used again */
    PREFETCH_LINES = 2
};

typedef struct {
    reeve_entry entry;
    char texts[];
} entry_copy;

typedef struct {
    reeve_time time;
    uint64_t serial;
    size_t length; /* of the texts */
    entry_copy *copy;
} place;

/*
 * The places before `due` are being handed on, those up to `count` are the window, and the rest are
 * spare. While `is_reading`, the second thread owns all from `due` on, and the members after them.
 */
struct reeve_sorter {
    size_t next, due;
    double progress;
    bool is_reading;
    pthread_t reader;
    place places[PLACES];
    size_t count, window_bytes;
    uint64_t serial;
    reeve_log_set *logs;
    reeve_read last_read;
    reeve_error error;
};

static void hold(reeve_sorter *sorter, const reeve_entry *entry)
{
    place *held = &sorter->places[sorter->count++];
    held->time = entry->time;
    held->serial = sorter->serial++;
    held->length = reeve_entry_text_length(entry);
    size_t room = REEVE_MAX(held->length, USUAL_TEXT_BYTES);
    if (!held->copy || room > USUAL_TEXT_BYTES) {
        free(held->copy);
        held->copy = reeve_allocate(sizeof *held->copy + room);
    }
    reeve_entry_copy(entry, &held->copy->entry, held->copy->texts);
    sorter->window_bytes += held->length;
}

static int compare_places(const void *a, const void *b)
{
    const place *first = a;
    const place *second = b;
    if (first->time != second->time) {
        return first->time < second->time ? -1 : 1;
    }
    return first->serial < second->serial ? -1 : 1;
}

static void *fill_window(void *user)
{
    reeve_sorter *sorter = user;
    size_t first = sorter->due;
    bool in_order = true;
    reeve_entry *entry;
    while (sorter->count < first + WINDOW_LINES && sorter->window_bytes < WINDOW_BYTES &&
           (sorter->last_read = reeve_log_set_next(sorter->logs, &entry, &sorter->error)) ==
               REEVE_READ_ONE) {
        in_order &= sorter->count == first || sorter->places[sorter->count - 1].time <= entry->time;
        hold(sorter, entry);
    }
    if (!in_order) {
        qsort(sorter->places + first, sorter->count - first, sizeof(place), compare_places);
    }
    return NULL;
}

static void start_reading(reeve_sorter *sorter)
{
    sorter->progress = reeve_log_set_progress(sorter->logs);
    sorter->is_reading = pthread_create(&sorter->reader, NULL, fill_window, sorter) == 0;
    if (!sorter->is_reading) {
        fill_window(sorter);
    }
}

static void finish_reading(reeve_sorter *sorter)
{
    if (sorter->is_reading) {
        pthread_join(sorter->reader, NULL);
        sorter->is_reading = false;
    }
}

reeve_sorter *reeve_sorter_new(reeve_log_set *logs)
{
    reeve_sorter *sorter = reeve_allocate(sizeof *sorter);
    sorter->logs = logs;
    start_reading(sorter);
    return sorter;
}

void reeve_sorter_free(reeve_sorter *sorter)
{
    finish_reading(sorter);
    for (size_t i = 0; i < PLACES; i++) {
        free(sorter->places[i].copy);
    }
    free(sorter);
}

static void drop_handed_on(reeve_sorter *sorter)
{
    for (place *done = sorter->places; done < sorter->places + sorter->due; done++) {
        if (done->length > USUAL_TEXT_BYTES) {
            free(done->copy);
            done->copy = NULL;
        }
    }
    sorter->count -= sorter->due;
    for (size_t i = 0; i < sorter->count; i++) {
        entry_copy *spare = sorter->places[i].copy;
        sorter->places[i] = sorter->places[sorter->due + i];
        sorter->places[sorter->due + i].copy = spare;
    }
    sorter->next = sorter->due = 0;
}

static bool hand_on_more(reeve_sorter *sorter, reeve_error *error)
{
    finish_reading(sorter);
    if (sorter->last_read == REEVE_READ_FAILED) {
        *error = sorter->error;
        return false;
    }
    drop_handed_on(sorter);
    bool ended = sorter->last_read == REEVE_READ_END;
    for (; sorter->due < (ended ? sorter->count : (sorter->count + 1) / 2); sorter->due++) {
        sorter->window_bytes -= sorter->places[sorter->due].length;
    }
    if (!ended) {
        start_reading(sorter);
    }
    return true;
}

reeve_read reeve_sorter_next(reeve_sorter *sorter, reeve_entry **entry, reeve_error *error)
{
    if (sorter->next == sorter->due && !hand_on_more(sorter, error)) {
        return REEVE_READ_FAILED;
    }
    if (sorter->due == 0) {
        return REEVE_READ_END;
    }
    const place *soon = &sorter->places[REEVE_MIN(sorter->next + PREFETCH_LINES, sorter->due - 1)];
    reeve_prefetch(soon->copy, sizeof *soon->copy + soon->length);
    *entry = &sorter->places[sorter->next++].copy->entry;
    return REEVE_READ_ONE;
}

double reeve_sorter_progress(const reeve_sorter *sorter)
{
    return sorter->progress;
}
