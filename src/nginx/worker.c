/* Keeps a worker's filter in touch with the daemon, on a timer and never on a request's time. */
#include "nginx/module.h"

#include <sodium.h>

#include "filter/clock_step.h"

enum {
    TICK_MS = 100,
    TICKS_BETWEEN_LOOKS = 2,
    SEND_BUFFER_BYTES = 1 << 20
};

typedef struct {
    void *memory;
    size_t size;
    reeve_time clock_offset;                /* of the date from the steady clock */
    uint8_t slots_taken[NGX_MAX_PROCESSES]; /* by workers that have not ended in order */
} shared_memory;

reeve_filter *reeve_worker_filter;

static struct {
    reeve_filter filter;
    shared_memory *shared;
    reeve_main_conf *conf;
    reeve_time clock_offset;
    ngx_event_t timer;
    unsigned ticks;
    ngx_socket_t socket;
    struct sockaddr_un daemon_address;
    char model_path[sizeof(struct sockaddr_un)], echoes_path[sizeof(struct sockaddr_un)];
    int open_error;
} worker;

/* In 32 bits ngx_current_msec wraps after 49 days, which must not pass for a step of the date. */
static reeve_time clock_offset(void)
{
    struct timespec steady;
    clock_gettime(CLOCK_MONOTONIC, &steady);
    reeve_time now = steady.tv_sec * REEVE_SECOND + steady.tv_nsec / 1000000;
    return reeve_nginx_now() - (now - (ngx_msec_int_t)((ngx_msec_t)now - ngx_current_msec));
}

ngx_int_t reeve_worker_prepare_zone(ngx_shm_zone_t *zone, void *earlier)
{
    if (earlier) {
        zone->data = earlier;
        return NGX_OK;
    }
    ngx_slab_pool_t *pool = (ngx_slab_pool_t *)zone->shm.addr;
    shared_memory *shared = ngx_slab_calloc(pool, sizeof *shared);
    if (!shared || sodium_init() < 0) {
        return NGX_ERROR;
    }
    /* Fresh pages are zero already, and cost nothing until they are used. */
    shared->size = pool->pfree * ngx_pagesize;
    shared->memory = ngx_slab_alloc(pool, shared->size);
    if (!shared->memory) {
        return NGX_ERROR;
    }
    reeve_secret secret;
    randombytes_buf(&secret, sizeof secret);
    reeve_filter_prepare(shared->memory, &secret);
    shared->clock_offset = clock_offset();
    zone->data = shared;
    return NGX_OK;
}

static bool send_to_daemon(const void *message, size_t size)
{
    return sendto(worker.socket, message, size, MSG_NOSIGNAL,
                  (const struct sockaddr *)&worker.daemon_address,
                  sizeof worker.daemon_address) >= 0;
}

static bool deliver(const reeve_batch *batch, void *user)
{
    (void)user;
    return send_to_daemon(batch, reeve_batch_size(batch));
}

static void deliver_echoes(const reeve_echo_batch *batch, void *user)
{
    (void)user;
    send_to_daemon(batch, reeve_echo_batch_size(batch));
}

static void set_path(char *path, const char *file)
{
    ngx_sprintf((u_char *)path, "%V/%s/%s%Z", &worker.conf->link_folder,
                worker.conf->link_name.text, file);
}

static void find_link(void)
{
    reeve_nginx_find_link(worker.conf);
    worker.daemon_address.sun_family = AF_UNIX;
    set_path(worker.daemon_address.sun_path, REEVE_LINK_SOCKET);
    set_path(worker.model_path, REEVE_LINK_MODEL);
    set_path(worker.echoes_path, REEVE_LINK_ECHOES);
}

static void look_for_model(ngx_log_t *log)
{
    int error = reeve_loading_begin(worker.model_path, worker.conf, log);
    if (error != 0 && error != worker.open_error) {
        ngx_log_error(NGX_LOG_ERR, log, error, "portreeve: cannot read the model in \"%V\"; %s",
                      &worker.conf->link_folder,
                      error == EACCES ? "let nginx's workers pass through it and the folders above"
                                      : "start the daemon, or if it runs, reload nginx");
    }
    worker.open_error = error;
    if (error != 0) {
        find_link();
    }
}

static void read_echoes(int descriptor)
{
    reeve_echo_ring ring;
    if (pread(descriptor, &ring, sizeof ring, 0) != sizeof ring ||
        ring.format != REEVE_ECHO_FORMAT) {
        return;
    }
    reeve_echo echoes[REEVE_BATCH_ECHOES_MAX];
    for (uint64_t number = reeve_filter_claim_echoes(&worker.filter, ring.next);
         number < ring.next;) {
        size_t count = REEVE_MIN(ring.next - number, REEVE_COUNT(echoes));
        count = REEVE_MIN(count, REEVE_ECHO_RING_CAPACITY - number % REEVE_ECHO_RING_CAPACITY);
        ssize_t size = pread(descriptor, echoes, count * sizeof *echoes,
                             (off_t)reeve_echo_ring_offset(number));
        for (ssize_t i = 0; i < size / (ssize_t)sizeof *echoes; i++) {
            reeve_filter_hear(&worker.filter, &echoes[i], reeve_nginx_now());
        }
        number += count;
    }
}

static void look_for_echoes(void)
{
    int descriptor = open(worker.echoes_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor >= 0) {
        read_echoes(descriptor);
        close(descriptor);
    }
}

/* When the date is set, each worker moves its model along, and the first the shared tables. */
static void follow_clock(void)
{
    reeve_time offset = clock_offset();
    if (llabs(offset - worker.clock_offset) >= REEVE_CLOCK_STEP_LEAST) {
        worker.filter.model.published += offset - worker.clock_offset;
    }
    worker.clock_offset = offset;
    reeve_time known = worker.shared->clock_offset;
    if (llabs(offset - known) >= REEVE_CLOCK_STEP_LEAST &&
        __sync_bool_compare_and_swap(&worker.shared->clock_offset, known, offset)) {
        reeve_filter_follow_clock(&worker.filter, offset - known);
    }
}

/* nginx starts a dead worker's successor in the same slot. */
static void take_slot(void)
{
    uint8_t *taken = &worker.shared->slots_taken[ngx_process_slot];
    worker.filter.batch.counters.lost_workers = *taken;
    worker.filter.has_news = *taken;
    *taken = 1;
}

static void tick(ngx_event_t *timer)
{
    follow_clock();
    worker.filter.has_news |= worker.ticks % (REEVE_GREETING_INTERVAL / TICK_MS) == 0;
    reeve_filter_flush(&worker.filter);
    if (worker.filter.model.fleet.nodes > 1) {
        look_for_echoes();
    }
    if (++worker.ticks % TICKS_BETWEEN_LOOKS == 0) {
        look_for_model(timer->log);
    }
    ngx_add_timer(timer, TICK_MS);
}

ngx_int_t reeve_worker_start(ngx_cycle_t *cycle)
{
    reeve_main_conf *conf = ngx_http_cycle_get_module_main_conf(cycle, ngx_http_portreeve_module);
    if (!conf || !conf->zone) {
        return NGX_OK;
    }
    reeve_nginx_hide_memory(cycle, conf);
    if (ngx_process != NGX_PROCESS_WORKER && ngx_process != NGX_PROCESS_SINGLE) {
        return NGX_OK;
    }
    worker.socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (worker.socket < 0) {
        ngx_log_error(NGX_LOG_ALERT, cycle->log, errno,
                      "portreeve: no socket, so this worker sends no evidence");
    } else {
        setsockopt(worker.socket, SOL_SOCKET, SO_SNDBUF, &(int){SEND_BUFFER_BYTES}, sizeof(int));
    }
    worker.conf = conf;
    find_link();

    const shared_memory *shared = worker.shared = conf->zone->data;
    uint64_t seed;
    randombytes_buf(&seed, sizeof seed);
    reeve_filter_init(&worker.filter, shared->memory, shared->size, seed);
    worker.filter.deliver = deliver;
    worker.filter.deliver_echoes = deliver_echoes;
    reeve_worker_filter = &worker.filter;
    worker.clock_offset = clock_offset();
    take_slot();
    look_for_model(cycle->log);
    reeve_loading_finish();

    worker.timer = reeve_nginx_timer(tick, cycle->log);
    ngx_add_timer(&worker.timer, TICK_MS);
    return NGX_OK;
}

void reeve_worker_stop(ngx_cycle_t *cycle)
{
    (void)cycle;
    if (reeve_worker_filter) {
        reeve_filter_flush(reeve_worker_filter);
        worker.shared->slots_taken[ngx_process_slot] = 0;
    }
}
