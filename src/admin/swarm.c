#include "admin/swarm.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <netinet/in.h>
#include <stdlib.h>

#include "base/random.h"
#include "system/clock.h"
#include "system/memory.h"

#define SWARM_LENGTH REEVE_MINUTE

/* 127.64.0.0/10: all of it is this machine, and none of it the newcomer's own browser. */
#define FIRST_SOURCE 0x7f400000U
#define SOURCE_COUNT 0x400000U
#define SOURCE_STRIDE 0x278dddU /* odd, so that no address comes twice */

enum {
    REQUESTS_PER_SECOND = 40,
    CONNECTIONS_MAX = 32,
    SCANNER_ONE_IN = 4,
    BROWSER_VERSION_FIRST = 120,
    BROWSER_VERSIONS = 20,
    PATIENCE_SECONDS = 5
};

struct reeve_swarm {
    struct event_base *events;
    struct event *timer;
    struct sockaddr_in site;
    reeve_random random;
    uint32_t source; /* the last one's offset */
    reeve_time ends; /* by the steady clock */
    struct bufferevent *connections[CONNECTIONS_MAX];
};

static void write_request(reeve_swarm *swarm, struct evbuffer *output)
{
    static const char *const pages[] = {"index", "try", "policies", "guestbook"};
    static const char *const targets[] = {"backup", "admin", "config", "shell", "setup"};
    reeve_random *random = &swarm->random;
    unsigned number = reeve_random_below(random, UINT16_MAX);
    if (reeve_random_below(random, SCANNER_ONE_IN) == 0) {
        evbuffer_add_printf(output,
                            "GET /%s-%u.php HTTP/1.1\r\n"
                            "User-Agent: DemoScanner/1.0\r\nAccept: */*\r\n",
                            targets[number % REEVE_COUNT(targets)], number);
    } else {
        evbuffer_add_printf(
            output,
            "GET /%s.html?page=%u HTTP/1.1\r\n"
            "User-Agent: Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 "
            "(KHTML, like Gecko) Chrome/%u.0.0.0 Safari/537.36\r\n"
            "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8\r\n"
            "Accept-Encoding: gzip, deflate\r\nAccept-Language: en-US,en;q=0.9\r\n",
            pages[number % REEVE_COUNT(pages)], number,
            BROWSER_VERSION_FIRST + reeve_random_below(random, BROWSER_VERSIONS));
    }
    evbuffer_add_printf(output, "Host: localhost\r\nConnection: close\r\n\r\n");
}

static void hang_up(struct bufferevent **place)
{
    if (*place) {
        bufferevent_free(*place);
        *place = NULL;
    }
}

static void on_readable(struct bufferevent *connection, void *place)
{
    (void)place;
    evbuffer_drain(bufferevent_get_input(connection), SIZE_MAX);
}

static void on_event(struct bufferevent *connection, short what, void *place)
{
    (void)connection;
    if (!(what & BEV_EVENT_CONNECTED)) {
        hang_up(place);
    }
}

static void send_one(reeve_swarm *swarm, struct bufferevent **place)
{
    const struct timeval patience = {PATIENCE_SECONDS, 0};
    swarm->source = (swarm->source + SOURCE_STRIDE) % SOURCE_COUNT;
    const struct sockaddr_in source = {.sin_family = AF_INET,
                                       .sin_addr = {htonl(FIRST_SOURCE + swarm->source)}};
    int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0) {
        return;
    }
    *place = bufferevent_socket_new(swarm->events, descriptor, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(*place, on_readable, NULL, on_event, (void *)place);
    bufferevent_set_timeouts(*place, &patience, &patience);
    bufferevent_enable(*place, EV_READ);
    write_request(swarm, bufferevent_get_output(*place));
    if (bind(descriptor, (const struct sockaddr *)&source, sizeof source) != 0 ||
        bufferevent_socket_connect(*place, (struct sockaddr *)&swarm->site, sizeof swarm->site)) {
        hang_up(place);
    }
}

static void on_timer(evutil_socket_t unused, short what, void *user)
{
    (void)unused, (void)what;
    reeve_swarm *swarm = user;
    if (reeve_clock_steady() >= swarm->ends) {
        reeve_swarm_stop(swarm);
        return;
    }
    for (size_t i = 0; i < CONNECTIONS_MAX; i++) {
        if (!swarm->connections[i]) {
            send_one(swarm, &swarm->connections[i]);
            return;
        }
    }
}

static bool find_demo(const reeve_config *config, struct sockaddr_in *site)
{
    if (!reeve_config_serves_demo(config) || config->default_site.tls_certificate ||
        config->proxy_protocol || config->listen.count == 0) {
        return false;
    }
    struct sockaddr_storage address;
    reeve_endpoint_to_socket(&config->listen.items[0], &address);
    memcpy(site, &address, sizeof *site);
    if (site->sin_addr.s_addr == htonl(INADDR_ANY)) {
        site->sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    }
    return site->sin_family == AF_INET && site->sin_port != 0 &&
           ntohl(site->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

reeve_swarm *reeve_swarm_new(struct event_base *events, const reeve_config *config)
{
    struct sockaddr_in site;
    if (!find_demo(config, &site)) {
        return NULL;
    }
    reeve_swarm *swarm = reeve_allocate(sizeof *swarm);
    *swarm = (reeve_swarm){.events = events,
                           .timer = event_new(events, -1, EV_PERSIST, on_timer, swarm),
                           .site = site,
                           .random = {(uint64_t)reeve_clock_now()}};
    swarm->source = reeve_random_below(&swarm->random, SOURCE_COUNT);
    return swarm;
}

void reeve_swarm_free(reeve_swarm *swarm)
{
    if (swarm) {
        reeve_swarm_stop(swarm);
        event_free(swarm->timer);
    }
    free(swarm);
}

void reeve_swarm_start(reeve_swarm *swarm)
{
    if (swarm->ends == 0) {
        swarm->ends = reeve_clock_steady() + SWARM_LENGTH;
        event_add(swarm->timer, &(struct timeval){0, 1000 * REEVE_SECOND / REQUESTS_PER_SECOND});
    }
}

void reeve_swarm_stop(reeve_swarm *swarm)
{
    swarm->ends = 0;
    event_del(swarm->timer);
    for (size_t i = 0; i < CONNECTIONS_MAX; i++) {
        hang_up(&swarm->connections[i]);
    }
}

json_t *reeve_swarm_json(const reeve_swarm *swarm)
{
    char host[INET_ADDRSTRLEN];
    evutil_inet_ntop(AF_INET, &swarm->site.sin_addr, host, sizeof host);
    reeve_time left = REEVE_MAX(swarm->ends - reeve_clock_steady(), 0);
    return json_pack("{so si}", "url",
                     json_sprintf("http://%s:%u/", host, ntohs(swarm->site.sin_port)),
                     "seconds_left", (int)((left + REEVE_SECOND - 1) / REEVE_SECOND));
}
