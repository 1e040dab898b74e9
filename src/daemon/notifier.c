#include "daemon/notifier.h"

#include <curl/curl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "system/clock.h"
#include "system/json.h"
#include "system/memory.h"

#define DELIVERY_TIMEOUT (20 * REEVE_SECOND)
#define FIRST_RETRY_AFTER                                                   \
    (2 * REEVE_SECOND) /* and four times as long after each further failure \
                        */
#define CLOSING_PATIENCE (REEVE_SECOND / 2)

enum {
    QUEUE_SIZE = 256,
    WEBHOOK_TRIES = 5,
    CLOSING_POLL_MICROSECONDS = 10000,
    EXIT_CANNOT_RUN = 127
};

/* One way of telling. Each delivery is a child process, which can hang or crash by itself. */
typedef struct {
    bool is_webhook;
    json_t *queue; /* the first is the one being delivered */
    pid_t child;
    unsigned tries;
    reeve_time due; /* when to end the child, or else to start the next */
} channel;

struct reeve_notifier {
    const reeve_config *config;
    reeve_troubles *troubles;
    channel channels[2];
};

static size_t discard(const char *bytes, size_t size, size_t count, void *user)
{
    (void)bytes, (void)user;
    return size * count;
}

static int post(const char *url, const char *body)
{
    CURL *request = curl_easy_init();
    curl_easy_setopt(request, CURLOPT_URL, url);
    curl_easy_setopt(request, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(request, CURLOPT_USERAGENT, "portreeve/" REEVE_VERSION);
    curl_easy_setopt(request, CURLOPT_HTTPHEADER,
                     curl_slist_append(NULL, "Content-Type: application/json"));
    curl_easy_setopt(request, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(request, CURLOPT_WRITEFUNCTION, discard);
    CURLcode code = curl_easy_perform(request);
    long status = 0;
    curl_easy_getinfo(request, CURLINFO_RESPONSE_CODE, &status);
    /* A 2xx says that it arrived, whatever becomes of the answer's body. */
    if (status / 100 == 2) {
        return CURLE_OK;
    }
    return (int)(code == CURLE_OK ? CURLE_HTTP_RETURNED_ERROR : code);
}

static int run(const reeve_texts *command, const json_t *message)
{
    const char **arguments = reeve_allocate((command->count + 1) * sizeof *arguments);
    memcpy(arguments, command->items, command->count * sizeof *arguments);
    setenv("PORTREEVE_EVENT", reeve_json_get_text(message, "event"), 1);
    setenv("PORTREEVE_TEXT", reeve_json_get_text(message, "text"), 1);
    int input = memfd_create("notification", 0);
    if (json_dumpfd(message, input, JSON_COMPACT) == 0 && write(input, "\n", 1) == 1 &&
        lseek(input, 0, SEEK_SET) == 0 && dup2(input, STDIN_FILENO) >= 0) {
        execvp(arguments[0], (char *const *)arguments);
    }
    free(arguments);
    return EXIT_CANNOT_RUN;
}

static _Noreturn void deliver(const reeve_config *config, const channel *self)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close_range(STDERR_FILENO + 1, ~0U, 0);
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_DFL);
    }
    const json_t *message = json_array_get(self->queue, 0);
    _exit(self->is_webhook ? post(config->notify_webhook, json_dumps(message, JSON_COMPACT))
                           : run(&config->notify_command, message));
}

/* The webhook's URL is often a secret, so it is never named. */
static void describe_failure(const channel *self, int status, reeve_error *error)
{
    if (!WIFEXITED(status)) {
        reeve_error_set(error, "%s",
                        WTERMSIG(status) == SIGKILL ? "it took too long" : "it crashed");
    } else if (self->is_webhook) {
        reeve_error_set(error, "%s", curl_easy_strerror(WEXITSTATUS(status)));
    } else if (WEXITSTATUS(status) == EXIT_CANNOT_RUN) {
        reeve_error_set(error, "the daemon's user cannot run the program");
    } else {
        reeve_error_set(error, "it exited with %d", WEXITSTATUS(status));
    }
    reeve_error_set(error, "a notification failed: %s; check %s", error->text,
                    self->is_webhook ? "notify_webhook" : "notify_command");
}

static void collect(reeve_notifier *notifier, channel *self, reeve_time now)
{
    if (now >= self->due) {
        kill(-self->child, SIGKILL);
    }
    int status = 0;
    if (waitpid(self->child, &status, WNOHANG) == 0) {
        return;
    }
    reeve_error error;
    describe_failure(self, status, &error);
    reeve_troubles_note(notifier->troubles,
                        self->is_webhook ? REEVE_TROUBLE_WEBHOOK : REEVE_TROUBLE_COMMAND,
                        status == 0, &error);
    self->child = 0;
    self->due = now;
    /* A command is not run again: it may have done part of its job. */
    if (status != 0 && self->is_webhook && ++self->tries < WEBHOOK_TRIES) {
        self->due += FIRST_RETRY_AFTER << 2 * (self->tries - 1);
    } else {
        json_array_remove(self->queue, 0);
        self->tries = 0;
    }
}

static bool is_configured(const reeve_config *config, const channel *self)
{
    return self->is_webhook ? config->notify_webhook != NULL : config->notify_command.count > 0;
}

static void start(const reeve_config *config, channel *self, reeve_time now)
{
    if (!is_configured(config, self)) {
        json_array_clear(self->queue);
        return;
    }
    pid_t child = fork();
    if (child == 0) {
        deliver(config, self);
    }
    if (child > 0) {
        setpgid(child, child);
        self->child = child;
    }
    self->due = now + DELIVERY_TIMEOUT;
}

void reeve_notifier_tick(reeve_notifier *notifier, reeve_time now)
{
    for (size_t i = 0; i < REEVE_COUNT(notifier->channels); i++) {
        channel *self = &notifier->channels[i];
        if (self->child > 0) {
            collect(notifier, self, now);
        }
        if (self->child == 0 && json_array_size(self->queue) > 0 && now >= self->due) {
            start(notifier->config, self, now);
        }
    }
}

void reeve_notifier_send(reeve_notifier *notifier, const char *event, const char *text,
                         json_t *details)
{
    char time[REEVE_TIME_TEXT_SIZE];
    json_t *message =
        json_pack("{ss ss so}", "event", event, "time", reeve_clock_format(reeve_clock_now(), time),
                  "text", reeve_json_text(text));
    json_object_update_missing_new(message, details);
    reeve_log("%s", text);
    for (size_t i = 0; i < REEVE_COUNT(notifier->channels); i++) {
        json_t *queue = notifier->channels[i].queue;
        if (json_array_size(queue) == QUEUE_SIZE) {
            json_array_remove(queue, 1);
        }
        json_array_append(queue, message);
    }
    json_decref(message);
}

reeve_notifier *reeve_notifier_new(reeve_troubles *troubles)
{
    reeve_notifier *notifier = reeve_allocate(sizeof *notifier);
    *notifier = (reeve_notifier){
        .troubles = troubles,
        .channels = {{.is_webhook = true, .queue = json_array()}, {.queue = json_array()}}};
    return notifier;
}

void reeve_notifier_configure(reeve_notifier *notifier, const reeve_config *config)
{
    notifier->config = config;
}

static bool is_delivering(const reeve_notifier *notifier)
{
    return notifier->channels[0].child > 0 || notifier->channels[1].child > 0;
}

void reeve_notifier_free(reeve_notifier *notifier)
{
    reeve_time deadline = reeve_clock_steady() + CLOSING_PATIENCE;
    reeve_notifier_tick(notifier, reeve_clock_steady());
    while (is_delivering(notifier) && reeve_clock_steady() < deadline) {
        usleep(CLOSING_POLL_MICROSECONDS);
        reeve_notifier_tick(notifier, reeve_clock_steady());
    }
    for (size_t i = 0; i < REEVE_COUNT(notifier->channels); i++) {
        const channel *self = &notifier->channels[i];
        if (self->child > 0) {
            kill(-self->child, SIGKILL);
            waitpid(self->child, NULL, 0);
        }
        json_decref(self->queue);
    }
    free(notifier);
}
