#include "sim/trace.h"

#include <math.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "schedule/scheduler.h"
#include "sim/sheet.h"
#include "system/memory.h"

typedef struct {
    const char *name;
    uint32_t arrival; /* its number until all names are known */
    double cost;      /* 0 if not given */
    char text[];
} component;

typedef struct {
    reeve_trace *trace;
    FILE *attacks; /* grows the trace's array */
    void *names;   /* a search tree of components */
    uint32_t named, named_most;
    uint32_t *numbers; /* by arrival */
    uint32_t numbered, next_number;
    bool from_zero; /* the names count from 0 */
    bool has_ticks; /* the file being read is the trace, not the costs */
    const char *costs_path;
    double cost_sum; /* of that file's rows */
    size_t columns, tick_column, name_column, cost_column;
} reader;

static int compare_names(const void *a, const void *b)
{
    return strverscmp(((const component *)a)->name, ((const component *)b)->name);
}

static component *find_or_add(reader *self, const reeve_sheet_row *row, reeve_error *error)
{
    reeve_span name = reeve_sheet_field(row, self->name_column);
    if (name.length == 0) {
        reeve_sheet_fail(row, error, "the component's name is missing");
        return NULL;
    }
    component **known = tfind(&(component){.name = name.data}, &self->names, compare_names);
    if (known) {
        return *known;
    }
    if (self->named == self->named_most) {
        reeve_sheet_fail(
            row, error,
            "\"%.60s\" makes more than %u components; raise --components or shorten the file",
            name.data, self->named_most);
        return NULL;
    }
    component *added = reeve_allocate(sizeof *added + name.length + 1);
    *added = (component){.name = added->text, .arrival = self->named++};
    reeve_span_copy(name, added->text, name.length + 1);
    if (!tsearch(added, &self->names, compare_names)) {
        free(added);
        reeve_sheet_fail(row, error, "out of memory");
        return NULL;
    }
    return added;
}

static bool read_header(reader *self, const reeve_sheet_row *row, reeve_error *error)
{
    self->columns = row->count;
    self->tick_column = reeve_sheet_column(row, "tick");
    self->name_column = reeve_sheet_column(row, "component");
    self->cost_column = reeve_sheet_column(row, "cost");
    size_t other = self->has_ticks ? self->tick_column : self->cost_column;
    return (self->name_column != SIZE_MAX && other != SIZE_MAX) ||
           reeve_sheet_fail(row, error,
                            "the first row must be the header %s, with no title above it",
                            self->has_ticks ? "tick,component" : "component,cost");
}

static bool read_cost(reader *self, const reeve_sheet_row *row, component *target,
                      reeve_error *error)
{
    if (self->has_ticks && reeve_sheet_field(row, self->cost_column).length == 0) {
        return !self->costs_path || target->cost > 0 ||
               reeve_sheet_fail(row, error, "\"%.60s\" has no cost in %s; add it, spelt alike",
                                target->name, self->costs_path);
    }
    double cost = 0;
    if (!reeve_sheet_number(row, self->cost_column, "cost", REEVE_SCHEDULER_COST_LEAST,
                            REEVE_SCHEDULER_COST_MOST, &cost, error)) {
        return false;
    }
    if (target->cost > 0 && target->cost != cost) {
        return reeve_sheet_fail(
            row, error, "\"%.60s\" costs %g here and %g earlier; give each component one cost",
            target->name, cost, target->cost);
    }
    if (!self->has_ticks && strcasestr(target->name, "total") &&
        fabs(cost / self->cost_sum - 1) < 1e-6) {
        return reeve_sheet_fail(row, error, "this row is the sum of those above it; remove it");
    }
    self->cost_sum += cost;
    target->cost = cost;
    return true;
}

static bool read_attack(reader *self, const reeve_sheet_row *row, const component *target,
                        reeve_error *error)
{
    double tick = 0;
    if (!reeve_sheet_number(row, self->tick_column, "tick", 0, REEVE_TRACE_TICKS_MAX, &tick,
                            error)) {
        return false;
    }
    if (tick != floor(tick)) {
        return reeve_sheet_fail(row, error, "the tick must be a whole number, not %g", tick);
    }
    reeve_attack attack = {(uint32_t)tick, target->arrival};
    self->trace->count++;
    return fwrite(&attack, sizeof attack, 1, self->attacks) == 1 ||
           reeve_sheet_fail(row, error, "out of memory");
}

static bool read_row(const reeve_sheet_row *row, void *context, reeve_error *error)
{
    reader *self = context;
    if (row->index == 0) {
        return read_header(self, row, error);
    }
    if (row->count > self->columns) {
        return reeve_sheet_fail(
            row, error,
            "the row has %zu fields and the header %zu; quote a field that holds the separator",
            row->count, self->columns);
    }
    component *target = find_or_add(self, row, error);
    return target && (!self->has_ticks || read_attack(self, row, target, error)) &&
           read_cost(self, row, target, error);
}

/* The number that ends a name, such as 34 in c0034, or else 1. */
static uint64_t number_in(const char *name)
{
    const char *digits = name + strlen(name);
    while (digits > name && digits[-1] >= '0' && digits[-1] <= '9') {
        digits--;
    }
    return *digits ? strtoull(digits, NULL, 10) : 1;
}

static void number_component(const void *node, VISIT visit, void *context)
{
    if (visit != postorder && visit != leaf) {
        return;
    }
    reader *self = context;
    const component *each = *(const component *const *)node;
    uint64_t wanted = number_in(each->name);
    self->from_zero = self->from_zero || wanted == 0;
    wanted -= !self->from_zero;
    uint32_t most = self->trace->components - self->named + self->numbered++;
    uint32_t number = (uint32_t)REEVE_MAX(self->next_number, REEVE_MIN(wanted, most));
    self->next_number = number + 1;
    self->numbers[each->arrival] = number;
    self->trace->costs[number] = each->cost > 0 ? each->cost : 1;
}

static int compare_attacks(const void *left, const void *right)
{
    const reeve_attack *a = left;
    const reeve_attack *b = right;
    return a->tick != b->tick ? (int)a->tick - (int)b->tick : (int)a->component - (int)b->component;
}

static bool finish(reader *self, const char *path, reeve_error *error)
{
    reeve_trace *trace = self->trace;
    if (trace->count == 0) {
        return REEVE_FAIL(error, "%s has a header and no attacks", path);
    }
    trace->components = REEVE_MAX(trace->components, self->named);
    trace->costs = reeve_allocate(trace->components * sizeof *trace->costs);
    self->numbers = reeve_allocate(trace->components * sizeof *self->numbers);
    if (fflush(self->attacks) != 0) {
        return REEVE_FAIL(error, "out of memory for reading %s", path);
    }
    for (uint32_t n = 0; n < trace->components; n++) {
        trace->costs[n] = 1;
    }
    twalk_r(self->names, number_component, self);
    bool from_zero = false;
    for (size_t i = 0; i < trace->count; i++) {
        from_zero = from_zero || trace->attacks[i].tick == 0;
    }
    for (reeve_attack *each = trace->attacks; each < trace->attacks + trace->count; each++) {
        *each = (reeve_attack){each->tick + from_zero, self->numbers[each->component]};
    }
    qsort(trace->attacks, trace->count, sizeof *trace->attacks, compare_attacks);
    return true;
}

bool reeve_trace_read(reeve_trace *trace, const char *path, const char *costs_path,
                      uint32_t components, reeve_error *error)
{
    *trace = (reeve_trace){.components = components};
    size_t bytes = 0;
    reader self = {.trace = trace,
                   .costs_path = costs_path,
                   .attacks = open_memstream((char **)&trace->attacks, &bytes),
                   .named_most = components ? components : REEVE_SCHEDULER_COMPONENTS_MAX};
    if (!self.attacks) {
        return REEVE_FAIL(error, "out of memory for reading %s", path);
    }
    bool read = !costs_path || reeve_sheet_read(costs_path, read_row, &self, error);
    self.has_ticks = true;
    read = read && reeve_sheet_read(path, read_row, &self, error) && finish(&self, path, error);
    fclose(self.attacks);
    tdestroy(self.names, free);
    free(self.numbers);
    return read;
}

void reeve_trace_free(reeve_trace *trace)
{
    free(trace->attacks);
    free(trace->costs);
}
