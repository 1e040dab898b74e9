/*
 * Sends what real filters report of one-request visits through a Redis of its own, as fast as it
 * goes, among nodes that share this process. Usage: fleet_stream [NODES [SERVER_PROGRAM]]
 */
#include <arpa/inet.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "fleet/stream.h"
#include "system/clock.h"
#include "system/memory.h"
#include "virtual/stage.h"

#define RUN_LENGTH (5 * REEVE_SECOND)

enum {
    VISITS = 1024, /* that are sent over and over; a multiple of both kinds of batch */
    RECORDED_MAX = 64,
    NODES_MAX = 100,
    ROUNDS_AHEAD = 8 /* of the slowest reader, which keeps them within the stream */
};

static struct {
    reeve_message_kind kind;
    reeve_payload payload;
} recorded[RECORDED_MAX];
static size_t recorded_count;

static bool record_reports(const reeve_batch *batch, void *user)
{
    (void)user;
    recorded[recorded_count].kind = REEVE_MESSAGE_REPORTS;
    recorded[recorded_count++].payload.reports = *batch;
    return true;
}

static void record_echoes(const reeve_echo_batch *batch, void *user)
{
    (void)user;
    recorded[recorded_count].kind = REEVE_MESSAGE_ECHOES;
    recorded[recorded_count++].payload.echoes = *batch;
}

/* Every visit has another address, page and software than the last, which packs worst. */
static void record_visits(void)
{
    virtual_stage *stage = stage_create(&virtual_sites[SITE_WIKI], (reeve_trainer_options){0}, 1);
    stage->filter.model.fleet.nodes = 2;
    stage->filter.deliver = record_reports;
    stage->filter.deliver_echoes = record_echoes;
    for (unsigned i = 0; i < VISITS; i++) {
        virtual_client client = client_create(i % SOFTWARE_KINDS, &stage->random);
        char target[32];
        snprintf(target, sizeof target, "/page/%u", i);
        stage_send(stage, &client, PURPOSE_PAGE, target);
    }
    stage_free(stage);
}

static void print_sizes(void)
{
    static char bytes[REEVE_MESSAGE_SIZE_MAX];
    double sizes[2] = {0};
    for (size_t i = 0; i < recorded_count; i++) {
        sizes[recorded[i].kind] += (double)reeve_message_write(
            &(reeve_key){{0}}, &(reeve_envelope){.kind = recorded[i].kind}, &recorded[i].payload,
            bytes);
    }
    printf("bytes an outcome: %.0f (report %.0f, echo %.0f)\n", (sizes[0] + sizes[1]) / VISITS,
           sizes[REEVE_MESSAGE_REPORTS] / VISITS, sizes[REEVE_MESSAGE_ECHOES] / VISITS);
}

static uint16_t free_port(void)
{
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0) {
        perror("fleet_stream");
        exit(EXIT_FAILURE);
    }
    close(listener);
    return ntohs(address.sin_port);
}

static pid_t start_server(const char *program, uint16_t port)
{
    char port_text[8];
    snprintf(port_text, sizeof port_text, "%u", port);
    pid_t server = fork();
    if (server == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execlp(program, program, "--bind", "127.0.0.1", "--port", port_text, "--save", "",
               "--logfile", "/dev/null", NULL);
        perror(program);
        _exit(EXIT_FAILURE);
    }
    return server;
}

static double cpu_seconds(pid_t process)
{
    clockid_t clock;
    struct timespec time = {0};
    if (clock_getcpuclockid(process, &clock) == 0) {
        clock_gettime(clock, &time);
    }
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void count_reports(reeve_message_kind kind, reeve_payload *payload, void *user)
{
    *(uint64_t *)user += kind == REEVE_MESSAGE_REPORTS ? payload->reports.report_count : 0;
}

/* Node 0 sends, and all read. Returns the outcomes that have reached every other node. */
static uint64_t pump(reeve_stream *streams, const uint64_t *arrived, int nodes,
                     struct event_base *events)
{
    uint64_t sent = 0;
    uint64_t slowest = 0;
    for (reeve_time end = reeve_clock_steady() + RUN_LENGTH; reeve_clock_steady() < end;) {
        for (; sent < slowest + ROUNDS_AHEAD * VISITS; sent += VISITS) {
            for (size_t i = 0; i < recorded_count; i++) {
                reeve_stream_add(&streams[0], recorded[i].kind, &recorded[i].payload);
            }
        }
        event_base_loop(events, EVLOOP_ONCE);
        slowest = sent;
        for (int node = 1; node < nodes; node++) {
            slowest = REEVE_MIN(slowest, arrived[node]);
        }
    }
    return slowest;
}

static bool connect_all(reeve_stream *streams, int nodes, struct event_base *events, pid_t server)
{
    for (int ready = 0; ready < nodes; usleep(1000)) {
        ready = 0;
        for (int node = 0; node < nodes; node++) {
            reeve_stream_tick(&streams[node]);
            ready += streams[node].reader.is_ready && streams[node].writer.is_ready;
        }
        event_base_loop(events, EVLOOP_NONBLOCK);
        if (waitpid(server, NULL, WNOHANG) != 0) {
            return false;
        }
    }
    return true;
}

static void measure(reeve_stream *streams, const uint64_t *arrived, int nodes,
                    struct event_base *events, pid_t server)
{
    double server_before = cpu_seconds(server);
    double own_before = cpu_seconds(0);
    double outcomes = (double)pump(streams, arrived, nodes, events);
    double server_time = cpu_seconds(server) - server_before;
    printf("outcomes a second, read by all %d nodes: %.0f\n", nodes,
           outcomes * REEVE_SECOND / RUN_LENGTH);
    printf("outcomes a second of the server's CPU: %.0f\n", outcomes / server_time);
    printf("microseconds of CPU an outcome and node: %.2f in the server, %.2f in the node\n",
           1e6 * server_time / outcomes / nodes,
           1e6 * (cpu_seconds(0) - own_before) / outcomes / nodes);
}

int main(int argc, char **argv)
{
    int nodes = argc > 1 ? atoi(argv[1]) : 3;
    if (sodium_init() < 0 || nodes < 2 || nodes > NODES_MAX) {
        fprintf(stderr, "usage: fleet_stream [NODES, 2 to %d [SERVER_PROGRAM]]\n", NODES_MAX);
        return EXIT_FAILURE;
    }
    record_visits();
    reeve_redis_address address = {.host = "127.0.0.1", .port = free_port()};
    pid_t server = start_server(argc > 2 ? argv[2] : "redis-server", address.port);
    struct event_base *events = event_base_new();
    static uint64_t arrived[NODES_MAX];
    reeve_stream *streams = reeve_allocate((size_t)nodes * sizeof *streams);
    for (int node = 0; node < nodes; node++) {
        streams[node].sender = reeve_hash_mix(1, (uint64_t)node);
        streams[node].take = count_reports;
        streams[node].user = &arrived[node];
        reeve_stream_open(&streams[node], &address, events);
    }
    bool connected = connect_all(streams, nodes, events, server);
    if (connected) {
        print_sizes();
        measure(streams, arrived, nodes, events, server);
        kill(server, SIGKILL);
    }
    for (int node = 0; node < nodes; node++) {
        reeve_stream_close(&streams[node]);
    }
    free(streams);
    event_base_free(events);
    return connected ? EXIT_SUCCESS : EXIT_FAILURE;
}
