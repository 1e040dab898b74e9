/* The default scheduler's time and memory with a million components and a budget of 1,000. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/random.h"
#include "schedule/scheduler.h"

enum {
    COMPONENTS = 1000000,
    BUDGET = 1000,
    TICKS = 5000, /* five cycles */
    ALERTS_PER_TICK = 100,
    PROBES_PER_FINDING = 50
};

static double processor_milliseconds(void)
{
    return 1000.0 * (double)clock() / CLOCKS_PER_SEC;
}

static size_t bytes_allocated(void)
{
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

static void run_tick(reeve_scheduler *scheduler, uint32_t slots, reeve_random *random)
{
    static uint32_t chosen[BUDGET];
    uint32_t count = reeve_scheduler_choose(scheduler, slots, chosen);
    for (uint32_t i = 0; i < count; i++) {
        bool found = reeve_random_below(random, PROBES_PER_FINDING) == 0;
        reeve_scheduler_report(scheduler, chosen[i],
                               found ? REEVE_OUTCOME_FINDING : REEVE_OUTCOME_CLEAN);
    }
    for (int i = 0; i < ALERTS_PER_TICK; i++) {
        reeve_scheduler_alert(scheduler, reeve_random_below(random, COMPONENTS));
    }
}

static void measure(reeve_scheduler *scheduler, const char *title, uint32_t slots,
                    reeve_random *random)
{
    double began = processor_milliseconds();
    for (int tick = 0; tick < TICKS; tick++) {
        run_tick(scheduler, slots, random);
    }
    printf("%s: %.2f ms a tick\n", title, (processor_milliseconds() - began) / TICKS);
}

int main(void)
{
    static double costs[COMPONENTS];
    reeve_random random = {1};
    for (int n = 0; n < COMPONENTS; n++) {
        costs[n] = 1 + reeve_random_below(&random, 10);
    }
    size_t before = bytes_allocated();
    reeve_error error;
    reeve_scheduler *scheduler = reeve_scheduler_create(
        &(reeve_scheduler_settings){.components = COMPONENTS, .budget = BUDGET, .costs = costs},
        &error);
    if (!scheduler) {
        fprintf(stderr, "schedulers_scale: %s\n", error.text);
        return EXIT_FAILURE;
    }
    printf("memory: %.1f bytes a component\n", (double)(bytes_allocated() - before) / COMPONENTS);
    double began = processor_milliseconds();
    run_tick(scheduler, BUDGET, &random);
    printf("first tick, which sorts: %.0f ms\n", processor_milliseconds() - began);
    measure(scheduler, "every slot free", BUDGET, &random);
    measure(scheduler, "a tenth of the slots held", BUDGET - BUDGET / 10, &random);
    reeve_scheduler_destroy(scheduler);
    return EXIT_SUCCESS;
}
