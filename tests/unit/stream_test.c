/* Two nodes' streams on a real Redis. The test sets the nodes' clocks; Redis has the true one. */
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "fleet/stream.h"
#include "scratch_folder.h"
#include "system/clock.h"
#include "test.h"

#define PATIENCE_SECONDS 30

typedef struct {
    reeve_stream stream;
    struct event_base *events;
    reeve_time clock_lead;
    uint64_t requests, echoes;
    reeve_time last_report_at;
    reeve_second last_paged_at;
} node;

static const reeve_redis_address address = {.socket = "redis.sock"};
static node nodes[2];
static node *const sender = &nodes[0], *const reader = &nodes[1];
static const node *running = &nodes[0];
static reeve_time skipped;
static pid_t server;

static reeve_time true_time(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * REEVE_SECOND + now.tv_nsec / 1000000;
}

reeve_time reeve_clock_now(void)
{
    return true_time(CLOCK_REALTIME) + running->clock_lead;
}

reeve_time reeve_clock_steady(void)
{
    return true_time(CLOCK_MONOTONIC) + skipped;
}

static void take(reeve_message_kind kind, reeve_payload *payload, void *user)
{
    node *self = user;
    if (kind == REEVE_MESSAGE_ECHOES) {
        self->echoes++;
        self->last_paged_at = payload->echoes.echoes[0].paged_at;
    } else {
        self->requests += payload->reports.counters.requests[0];
        self->last_report_at = payload->reports.reports[0].time;
    }
}

static void start_node(node *self, reeve_time clock_lead)
{
    static uint64_t senders;
    *self = (node){.stream = {++senders, .take = take, .user = self, .clock_lead = clock_lead},
                   .events = event_base_new(),
                   .clock_lead = clock_lead};
    reeve_stream_open(&self->stream, &address, self->events);
}

static void stop_node(node *self)
{
    reeve_stream_close(&self->stream);
    event_base_free(self->events);
}

static void step(node *self)
{
    running = self;
    self->stream.writer.retry_at = self->stream.reader.retry_at = 0;
    reeve_stream_tick(&self->stream);
    event_base_loop(self->events, EVLOOP_NONBLOCK);
    usleep(200);
}

#define RUN_UNTIL(condition, ...)                                       \
    for (time_t limit = time(NULL) + PATIENCE_SECONDS; !(condition);) { \
        assert_true(time(NULL) < limit);                                \
        __VA_ARGS__;                                                    \
    }
#define RUN_BOTH_UNTIL(condition) RUN_UNTIL(condition, step(sender), step(reader))

static bool is_connected(const node *self)
{
    return self->stream.writer.is_ready && self->stream.reader.is_ready;
}

static void start_server(const char *memory)
{
    server = fork();
    if (server == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        const char *program = getenv("REEVE_REDIS");
        program = program ? program : "redis-server";
        execlp(program, program, "--port", "0", "--unixsocket", address.socket, "--save", "",
               "--logfile", "redis.log", "--maxmemory", memory, NULL);
        _exit(EXIT_FAILURE);
    }
}

static void stop_server(void)
{
    kill(server, SIGKILL);
    waitpid(server, NULL, 0);
}

/* Returns the reply's number. */
static long long ask(const char *command)
{
    redisContext *context = redisConnectUnix(address.socket);
    redisReply *reply = redisCommand(context, "EVAL %s 1 " REEVE_STREAM_KEY, command);
    assert_true(reply && reply->type != REDIS_REPLY_ERROR);
    long long number = reply->integer;
    freeReplyObject(reply);
    redisFree(context);
    return number;
}

static void begin(reeve_time senders_lead, const char *memory)
{
    start_server(memory);
    start_node(sender, senders_lead);
    start_node(reader, 0);
    RUN_BOTH_UNTIL(is_connected(sender) && is_connected(reader));
}

static void end(void)
{
    stop_node(sender);
    stop_node(reader);
    stop_server();
}

/* Each batch stands for one request. */
static void send_batches(unsigned count, uint32_t reports)
{
    static reeve_batch batch = {.counters.requests = {1}};
    running = sender;
    batch.report_count = reports;
    for (uint32_t i = 0; i < reports; i++) {
        batch.reports[i].time = reeve_clock_now();
        memset(batch.reports[i].context.agent, 'a' + (int)i % 2,
               sizeof batch.reports[i].context.agent - 1);
    }
    for (unsigned i = 0; i < count; i++) {
        reeve_stream_add(&sender->stream, REEVE_MESSAGE_REPORTS, &batch);
    }
}

TEST(a_node_whose_clock_is_far_off_is_heard_on_the_readers_clock)
{
    for (reeve_time lead = -REEVE_HOUR; lead <= REEVE_HOUR; lead += 2 * REEVE_HOUR) {
        begin(lead, "0");
        reeve_time before = true_time(CLOCK_REALTIME);
        send_batches(1, 1);
        static reeve_echo_batch echoes = {.count = 1};
        echoes.echoes[0].paged_at = reeve_second_of(reeve_clock_now());
        reeve_stream_add(&sender->stream, REEVE_MESSAGE_ECHOES, &echoes);
        RUN_BOTH_UNTIL(reader->echoes == 1 && reader->requests == 1);
        reeve_time after = true_time(CLOCK_REALTIME);
        assert_in_range(reader->last_report_at, before, after);
        assert_in_range(reader->last_paged_at, reeve_second_of(before), reeve_second_of(after));
        end();
    }
}

TEST(a_restarted_node_counts_nothing_again_from_a_clock_that_is_ahead)
{
    begin(REEVE_HOUR, "0");
    send_batches(5, 1);
    RUN_BOTH_UNTIL(reader->requests == 5);
    stop_node(reader);
    usleep(10000);
    start_node(reader, 0);
    usleep(10000);
    send_batches(1, 1);
    RUN_BOTH_UNTIL(reader->requests > 0);
    assert_int_equal(reader->requests, 1);
    end();
}

TEST(the_many_small_batches_of_an_outage_all_reach_a_reader_that_returns_later)
{
    const unsigned batches = 10000; /* of 16 workers in a minute */
    begin(0, "0");
    stop_server();
    RUN_BOTH_UNTIL(!sender->stream.writer.is_ready && !reader->stream.reader.is_ready);
    send_batches(batches, 0);
    start_server("0");
    RUN_UNTIL(sender->stream.counts.sent == batches, step(sender));
    RUN_BOTH_UNTIL(reader->requests >= batches);
    assert_int_equal(reader->requests, batches);
    assert_int_equal(reader->stream.counts.missed, 0);
    end();
}

TEST(what_waits_is_bounded_in_size_and_age_and_its_loss_is_counted)
{
    start_node(sender, 0);
    send_batches(1500, REEVE_BATCH_REPORTS_MAX);
    const reeve_outbox *outbox = &sender->stream.outbox;
    assert_in_range(outbox->closed_bytes, REEVE_OUTBOX_BYTES_MAX - REEVE_PARCEL_SIZE_MAX,
                    REEVE_OUTBOX_BYTES_MAX + REEVE_PARCEL_SIZE_MAX);
    assert_in_range(sender->stream.counts.unsent, 1, 1400);
    skipped += REEVE_EVIDENCE_LIFETIME + 1;
    step(sender);
    assert_int_equal(outbox->closed_bytes, 0);
    assert_int_equal(sender->stream.counts.unsent, 1500);
    stop_node(sender);
}

TEST(a_full_redis_is_given_room_and_the_messages_go_on)
{
    begin(0, "3mb");
    send_batches(300, REEVE_BATCH_REPORTS_MAX);
    RUN_BOTH_UNTIL(sender->stream.counts.sent == 300);
    assert_true(sender->stream.cramped_until > 0);
    RUN_BOTH_UNTIL(reader->requests + reader->stream.counts.missed >= 300);
    assert_int_equal(reader->requests + reader->stream.counts.missed, 300);
    end();
}

TEST(a_reader_hears_a_new_stream_whose_ids_are_lower)
{
    begin(0, "0");
    ask("redis.call('XADD', KEYS[1], '9000000000000-1', 'parcel', 'nonsense')");
    RUN_BOTH_UNTIL(reader->stream.counts.rejected == 1);
    ask("redis.call('DEL', KEYS[1])");
    send_batches(1, 1);
    RUN_BOTH_UNTIL(reader->requests == 1);
    end();
}

TEST(a_node_that_stops_sends_what_it_still_holds)
{
    begin(0, "0");
    send_batches(3, 1);
    stop_node(sender);
    start_node(sender, 0);
    RUN_BOTH_UNTIL(reader->requests == 3);
    assert_int_equal(ask("return redis.call('XLEN', KEYS[1])"), 1);
    end();
}

TEST(a_host_gives_its_address_without_dns_where_none_is_needed)
{
    const char *const hosts[][2] = {
        {"localhost", "127.0.0.1"}, {"::1", "::1"}, {"127.0.0.9", "127.0.0.9"}};
    for (size_t i = 0; i < REEVE_COUNT(hosts); i++) {
        reeve_host_lookup lookup = {0};
        assert_true(reeve_host_look_up(&lookup, hosts[i][0]));
        assert_null(lookup.fault);
        assert_string_equal(lookup.address, hosts[i][1]);
    }
}

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(a_node_whose_clock_is_far_off_is_heard_on_the_readers_clock),
        TEST_IN_FOLDER(a_restarted_node_counts_nothing_again_from_a_clock_that_is_ahead),
        TEST_IN_FOLDER(the_many_small_batches_of_an_outage_all_reach_a_reader_that_returns_later),
        TEST_IN_FOLDER(what_waits_is_bounded_in_size_and_age_and_its_loss_is_counted),
        TEST_IN_FOLDER(a_full_redis_is_given_room_and_the_messages_go_on),
        TEST_IN_FOLDER(a_reader_hears_a_new_stream_whose_ids_are_lower),
        TEST_IN_FOLDER(a_node_that_stops_sends_what_it_still_holds),
        cmocka_unit_test(a_host_gives_its_address_without_dns_where_none_is_needed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
