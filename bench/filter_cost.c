/* What the core costs a request, apart from nginx: in a worker, and in the daemon. */
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "virtual/stage.h"

enum {
    REQUESTS = 200000,
    REQUESTS_PER_MS = 20
};

static double daemon_seconds;

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static bool deliver_timed(const reeve_batch *batch, void *user)
{
    virtual_stage *stage = user;
    double start = cpu_seconds();
    reeve_trainer_absorb(stage->trainer, batch, stage->now);
    daemon_seconds += cpu_seconds() - start;
    return true;
}

static void measure(const char *label, uint32_t visitors)
{
    virtual_stage *stage = stage_create(&virtual_sites[SITE_WIKI], (reeve_trainer_options){0}, 1);
    stage->filter.deliver = deliver_timed;
    virtual_client client = client_create(SOFTWARE_CHROME, &stage->random);
    reeve_header headers[CLIENT_HEADERS_MAX];
    reeve_request request = client_request(&client, PURPOSE_PAGE, "/page/1", headers);
    reeve_response response = site_answer(stage->site, &request);
    request.observe = true;
    daemon_seconds = 0;
    double start = cpu_seconds();
    for (uint32_t i = 0; i < REQUESTS; i++) {
        uint32_t address = (uint32_t)reeve_hash_mix(i % visitors, 0);
        request.address = reeve_address_from_ipv4(&address);
        stage_run_until(stage, STAGE_EPOCH + i / REQUESTS_PER_MS);
        reeve_decision decision;
        reeve_filter_decide(&stage->filter, &request, stage->now, &decision);
        reeve_filter_see_response(&stage->filter, &request, &decision, &response, stage->now);
    }
    double worker_seconds = cpu_seconds() - start - daemon_seconds;
    printf("%-18s worker %5.2f us, daemon %5.2f us\n", label, worker_seconds / REQUESTS * 1e6,
           daemon_seconds / REQUESTS * 1e6);
    stage_free(stage);
}

int main(void)
{
    if (sodium_init() < 0) {
        return EXIT_FAILURE;
    }
    measure("one visit", 1);
    measure("50,000 visitors", 50000);
    return EXIT_SUCCESS;
}
