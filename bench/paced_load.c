/*
 * paced_load RATE SECONDS PORT PORT < REQUESTS
 *
 * Sends the HTTP requests at a steady rate to two servers on loopback, which take turns, and prints
 * the 99th percentile of each one's latency in milliseconds. A request's time counts from when it
 * was due, so a stall delays every request that falls into it, as it would a site's visitors.
 */
#include <arpa/inet.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <time.h>

#include "base/span.h"

enum {
    SERVERS = 2,
    CONNECTIONS = 64, /* to each */
    TURNS_PER_SECOND = 10,
    SECOND_NS = 1000000000,
    PATIENCE_SECONDS = 10,
    REQUESTS_MAX = 1 << 24
};

typedef struct connection {
    int socket;
    struct server *server;
    struct connection *next_idle;
    int64_t due;
    size_t received;
    char answer[4096];
} connection;

typedef struct server {
    connection connections[CONNECTIONS], *idle;
    int64_t *latencies;
    size_t answered;
    reeve_span unsent;
} server;

static server servers[SERVERS];
static reeve_span requests;
static int poller;

static int64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND_NS + now.tv_nsec;
}

static void connect_all(server *to, const char *port)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)strtoul(port, NULL, 10)),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    for (connection *each = to->connections; each < to->connections + CONNECTIONS; each++) {
        *each = (connection){
            .socket = socket(AF_INET, SOCK_STREAM, 0), .server = to, .next_idle = to->idle};
        to->idle = each;
        if (connect(each->socket, (struct sockaddr *)&address, sizeof address) != 0 ||
            epoll_ctl(poller, EPOLL_CTL_ADD, each->socket,
                      &(struct epoll_event){EPOLLIN, {.ptr = each}}) != 0) {
            err(EXIT_FAILURE, "port %s", port);
        }
    }
}

static void send_request(server *to, int64_t due)
{
    connection *through = to->idle;
    to->idle = through->next_idle;
    through->due = due;
    to->unsent = to->unsent.length > 0 ? to->unsent : requests;
    const char *end = memmem(to->unsent.data, to->unsent.length, "\r\n\r\n", 4);
    size_t length = end ? (size_t)(end + 4 - to->unsent.data) : 0;
    if (send(through->socket, to->unsent.data, length, MSG_NOSIGNAL) <= 0) {
        errx(EXIT_FAILURE, "cannot send a request; each must end with an empty line");
    }
    to->unsent = reeve_span_after(to->unsent, length);
}

/* True once the answer is whole. */
static bool receive(connection *from)
{
    static const char length_header[] = "\r\nContent-Length:";
    ssize_t size = recv(from->socket, from->answer + from->received,
                        sizeof from->answer - 1 - from->received, 0);
    if (size <= 0) {
        errx(EXIT_FAILURE, "a connection was closed, or an answer is too long");
    }
    from->received += (size_t)size;
    from->answer[from->received] = '\0';
    const char *blank = strstr(from->answer, "\r\n\r\n");
    const char *length = strstr(from->answer, length_header);
    if (blank && (!length || strstr(from->answer, "HTTP/1.1 200 ") != from->answer)) {
        errx(EXIT_FAILURE, "an answer is not a 200 of known length");
    }
    return blank && strlen(blank + 4) == strtoul(length + sizeof length_header - 1, NULL, 10);
}

/* Waits until then at most, and returns how many answers came. */
static int collect(int64_t until)
{
    struct epoll_event events[CONNECTIONS];
    int64_t wait = until - nanoseconds();
    wait = REEVE_MAX(wait, 0);
    int ready = epoll_pwait2(poller, events, CONNECTIONS,
                             &(struct timespec){wait / SECOND_NS, wait % SECOND_NS}, NULL);
    if (ready < 0 || (ready == 0 && wait > (PATIENCE_SECONDS - 1L) * SECOND_NS)) {
        errx(EXIT_FAILURE, "a server does not answer");
    }
    int answers = 0;
    for (int i = 0; i < ready; i++) {
        connection *from = events[i].data.ptr;
        if (receive(from)) {
            from->server->latencies[from->server->answered++] = nanoseconds() - from->due;
            from->received = 0;
            from->next_idle = from->server->idle;
            from->server->idle = from;
            answers++;
        }
    }
    return answers;
}

/* It ends with the last answer, so that one server's backlog does not delay the other. */
static void take_turn(server *to, int64_t rate)
{
    int64_t began = nanoseconds();
    int64_t count = rate / TURNS_PER_SECOND;
    for (int64_t sent = 0, answered = 0; answered < count;) {
        int64_t due = began + sent * SECOND_NS / rate;
        bool may_send = sent < count && to->idle;
        if (may_send && nanoseconds() >= due) {
            send_request(to, due);
            sent++;
        } else {
            answered +=
                collect(may_send ? due : nanoseconds() + (int64_t)PATIENCE_SECONDS * SECOND_NS);
        }
    }
}

static int compare_latencies(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static double p99_milliseconds(server *of)
{
    qsort(of->latencies, of->answered, sizeof *of->latencies, compare_latencies);
    size_t place = of->answered * 99 / 100;
    return (double)of->latencies[place] / 1e6;
}

int main(int count, char **arguments)
{
    int64_t rate = count == 3 + SERVERS ? (int)strtol(arguments[1], NULL, 10) : 0;
    int64_t seconds = count == 3 + SERVERS ? (int)strtol(arguments[2], NULL, 10) : 0;
    char *text = NULL;
    if (rate < TURNS_PER_SECOND || seconds < 1 || rate * seconds > REQUESTS_MAX ||
        getdelim(&text, &(size_t){0}, '\0', stdin) <= 0) {
        errx(EXIT_FAILURE, "give RATE SECONDS PORT PORT, and the requests as input");
    }
    requests = reeve_span_of(text);
    prctl(PR_SET_TIMERSLACK, 1);
    poller = epoll_create1(0);
    for (int i = 0; i < SERVERS; i++) {
        connect_all(&servers[i], arguments[3 + i]);
        servers[i].latencies = calloc((size_t)(rate * seconds), sizeof(int64_t));
        if (!servers[i].latencies) {
            err(EXIT_FAILURE, "latencies");
        }
    }
    for (int64_t turn = 0; turn < seconds * TURNS_PER_SECOND; turn++) {
        take_turn(&servers[turn % SERVERS], rate);
    }
    printf("[%.4f, %.4f]\n", p99_milliseconds(&servers[0]), p99_milliseconds(&servers[1]));
    return EXIT_SUCCESS;
}
