#include "harness.h"

#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Of CPU time: libFuzzer's own limit reads the wall clock, and misfires on a busy machine. */
enum {
    INPUT_SECONDS_MAX = 10
};

typedef struct allocation {
    struct allocation *next;
    void *memory;
} allocation;

static allocation *allocations;
static timer_t input_timer;

void fuzz_fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
    abort();
}

void *fuzz_allocate(size_t size)
{
    allocation *entry = malloc(sizeof *entry);
    EXPECT(entry);
    *entry = (allocation){allocations, calloc(1, size)};
    EXPECT(entry->memory);
    allocations = entry;
    return entry->memory;
}

reeve_span fuzz_copy(reeve_span bytes)
{
    if (bytes.length == 0) {
        return (reeve_span){(char *)fuzz_allocate(8) + 8, 0};
    }
    return (reeve_span){memcpy(fuzz_allocate(bytes.length), bytes.data, bytes.length),
                        bytes.length};
}

uint32_t fuzz_take(reeve_span *input, size_t bytes)
{
    uint32_t number = 0;
    for (size_t i = 0; i < bytes && i < input->length; i++) {
        number |= (uint32_t)(unsigned char)input->data[i] << 8 * i;
    }
    *input = reeve_span_after(*input, bytes);
    return number;
}

void fuzz_edit(reeve_span *input, void *bytes, size_t size)
{
    size_t place = fuzz_take(input, size > UINT16_MAX ? 3 : 2);
    uint32_t manner = fuzz_take(input, 1);
    bool fills = manner >= 128;
    size_t length = fills ? (manner - 127) * 2 : manner % 8 + 1;
    uint32_t byte = 0;
    for (size_t i = 0; i < length; i++) {
        byte = fills && i > 0 ? byte : fuzz_take(input, 1);
        if (size > 0) {
            ((uint8_t *)bytes)[(place + i) % size] = (uint8_t)byte;
        }
    }
}

void fuzz_edit_part(reeve_span *input, const reeve_span *parts, size_t count)
{
    reeve_span part = parts[fuzz_take(input, 1) % count];
    fuzz_edit(input, (void *)part.data, part.length);
}

reeve_span fuzz_resize(reeve_span *input, reeve_span bytes)
{
    uint32_t change = fuzz_take(input, 1);
    if (change < 192) {
        return bytes;
    }
    size_t size = change < 224   ? bytes.length + change - 191
                  : change < 248 ? bytes.length - REEVE_MIN(bytes.length - 1, change - 223)
                                 : (size_t)1 << 2 * (change - 248);
    return (reeve_span){memcpy(fuzz_allocate(size), bytes.data, REEVE_MIN(size, bytes.length)),
                        size};
}

static timer_t cpu_timer(int signal_number)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = signal_number};
    EXPECT(timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) == 0);
    return timer;
}

static void set_timer(timer_t timer, long seconds)
{
    EXPECT(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = seconds}, NULL) == 0);
}

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count;
    (void)arguments;
    EXPECT(sodium_init() >= 0);
    /* libFuzzer keeps the input on SIGABRT, and ends in order on SIGUSR1. */
    input_timer = cpu_timer(SIGABRT);
    const char *seconds = getenv("REEVE_FUZZ_SECONDS");
    long limit = seconds ? strtol(seconds, NULL, 10) : 0;
    fuzz_prepare();
    set_timer(cpu_timer(SIGUSR1), limit);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    set_timer(input_timer, INPUT_SECONDS_MAX);
    fuzz_one((reeve_span){(const char *)data, size});
    set_timer(input_timer, 0);
    while (allocations) {
        allocation *done = allocations;
        allocations = done->next;
        free(done->memory);
        free(done);
    }
    return 0;
}
