/*
 * paced_load RATE SECONDS PORT < REQUESTS
 *
 * Sends the HTTP requests round and round at a steady rate to a server on loopback, and prints the
 * 99th percentile of their latency in each half second, in milliseconds. A request's time counts
 * from when it was due, so a stall of the server delays every request that falls into it, as it
 * would a site's visitors. When this program itself is kept from running, the schedule waits.
 */
#include <arpa/inet.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <time.h>

#include "base/span.h"

#define SECOND_NS INT64_C(1000000000)
#define OWN_STALL_NS (SECOND_NS / 2000)
#define PATIENCE_NS (10 * SECOND_NS)

enum {
    CONNECTIONS = 64,
    REQUESTS_MAX = 1 << 22
};

typedef struct connection {
    int socket;
    struct connection *next_idle;
    int64_t due;
    size_t received;
    char answer[4096];
} connection;

static connection connections[CONNECTIONS], *idle;
static int64_t latencies[REQUESTS_MAX];
static int64_t answered;
static reeve_span requests, unsent;
static int poller;

static int64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND_NS + now.tv_nsec;
}

static void connect_all(const char *port)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)strtoul(port, NULL, 10)),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    for (connection *each = connections; each < connections + CONNECTIONS; each++) {
        *each = (connection){.socket = socket(AF_INET, SOCK_STREAM, 0), .next_idle = idle};
        idle = each;
        if (connect(each->socket, (struct sockaddr *)&address, sizeof address) != 0 ||
            epoll_ctl(poller, EPOLL_CTL_ADD, each->socket,
                      &(struct epoll_event){EPOLLIN, {.ptr = each}}) != 0) {
            err(EXIT_FAILURE, "port %s", port);
        }
    }
}

static void send_request(int64_t due)
{
    connection *through = idle;
    idle = through->next_idle;
    through->due = due;
    unsent = unsent.length > 0 ? unsent : requests;
    const char *end = memmem(unsent.data, unsent.length, "\r\n\r\n", 4);
    size_t length = end ? (size_t)(end + 4 - unsent.data) : 0;
    if (send(through->socket, unsent.data, length, MSG_NOSIGNAL) <= 0) {
        errx(EXIT_FAILURE, "cannot send a request; each must end with an empty line");
    }
    unsent = reeve_span_after(unsent, length);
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

/* Takes the answers that come, waiting until then at most. */
static void collect(int64_t until)
{
    struct epoll_event events[CONNECTIONS];
    int64_t wait = until - nanoseconds();
    wait = REEVE_MAX(wait, 0);
    int ready = epoll_pwait2(poller, events, CONNECTIONS,
                             &(struct timespec){wait / SECOND_NS, wait % SECOND_NS}, NULL);
    if (ready < 0 || (ready == 0 && wait > PATIENCE_NS / 2)) {
        errx(EXIT_FAILURE, "a server does not answer");
    }
    for (int i = 0; i < ready; i++) {
        connection *from = events[i].data.ptr;
        if (receive(from)) {
            latencies[answered++] = nanoseconds() - from->due;
            from->received = 0;
            from->next_idle = idle;
            idle = from;
        }
    }
}

static void pace(int64_t rate, int64_t count)
{
    int64_t began = nanoseconds();
    bool held_back = false; /* by the server, which had every connection */
    for (int64_t sent = 0; answered < count;) {
        int64_t due = began + sent * SECOND_NS / rate;
        int64_t late = nanoseconds() - due;
        held_back = !idle || (held_back && late > 0);
        bool may_send = sent < count && idle;
        if (may_send && late > OWN_STALL_NS && !held_back) {
            began += late;
        } else if (may_send && late >= 0) {
            send_request(due);
            sent++;
        } else {
            collect(may_send ? due : nanoseconds() + PATIENCE_NS);
        }
    }
}

static int compare_latencies(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

int main(int count, char **arguments)
{
    int64_t rate = count == 4 ? (int)strtol(arguments[1], NULL, 10) : 0;
    int64_t seconds = count == 4 ? (int)strtol(arguments[2], NULL, 10) : 0;
    char *text = NULL;
    if (rate < 2 || seconds < 1 || rate * seconds > REQUESTS_MAX ||
        getdelim(&text, &(size_t){0}, '\0', stdin) <= 0) {
        errx(EXIT_FAILURE, "give RATE SECONDS PORT, for %d requests at most, and those as input",
             REQUESTS_MAX);
    }
    requests = reeve_span_of(text);
    prctl(PR_SET_TIMERSLACK, 1);
    poller = epoll_create1(0);
    connect_all(arguments[3]);
    pace(rate, rate * seconds);
    int64_t window = rate / 2;
    for (int64_t *first = latencies; first + window <= latencies + answered; first += window) {
        qsort(first, (size_t)window, sizeof *first, compare_latencies);
        int64_t p99 = first[window * 99 / 100];
        printf("%.4f\n", (double)p99 / 1e6);
    }
    return EXIT_SUCCESS;
}
