#include "daemon/delivery.h"

#include <curl/curl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "system/json.h"
#include "system/memory.h"

/* A webhook's child otherwise exits with a CURLcode, all of which are lower. */
enum {
    EXIT_MESSAGE_REFUSED = 126,
    EXIT_CANNOT_RUN = 127
};

const char *reeve_channel_name(reeve_channel channel)
{
    return channel == REEVE_CHANNEL_WEBHOOK ? "notify_webhook" : "notify_command";
}

bool reeve_channel_is_configured(reeve_channel channel, const reeve_config *config)
{
    return channel == REEVE_CHANNEL_WEBHOOK ? config->notify_webhook != NULL
                                            : config->notify_command.count > 0;
}

static size_t discard(const char *bytes, size_t size, size_t count, void *user)
{
    (void)bytes, (void)user;
    return size * count;
}

/* libcurl would send even a request for this machine to the environment's proxy. */
static void keep_loopback_direct(CURL *request)
{
    const char *others = getenv("no_proxy") ? getenv("no_proxy") : getenv("NO_PROXY");
    /* A star counts only if it stands alone. */
    if (!others || strcmp(others, "*") != 0) {
        curl_easy_setopt(request, CURLOPT_NOPROXY,
                         reeve_pool_format(&(reeve_pool){0}, "localhost,127.0.0.0/8,::1,%s",
                                           others ? others : ""));
    }
}

static int post(const char *url, const char *body, reeve_time patience)
{
    CURL *request = curl_easy_init();
    keep_loopback_direct(request);
    curl_easy_setopt(request, CURLOPT_TIMEOUT_MS, (long)patience);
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
    if (status == 400 || status == 413 || status == 422) {
        return EXIT_MESSAGE_REFUSED;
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

/* Leaves behind the daemon's files, and its signals, which `serve` has blocked. */
static void detach(void)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close_range(STDERR_FILENO + 1, ~0U, 0);
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_DFL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

pid_t reeve_delivery_start(reeve_channel channel, const reeve_config *config, const json_t *message,
                           reeve_time patience)
{
    pid_t child = fork();
    if (child == 0) {
        detach();
        _exit(channel == REEVE_CHANNEL_WEBHOOK
                  ? post(config->notify_webhook, json_dumps(message, JSON_COMPACT), patience)
                  : run(&config->notify_command, message));
    }
    if (child > 0) {
        setpgid(child, child);
    }
    return child;
}

/* The webhook's URL is often a secret, so it is never named. */
void reeve_delivery_describe(reeve_channel channel, int status, reeve_error *error)
{
    int code = WEXITSTATUS(status);
    if (!WIFEXITED(status)) {
        reeve_error_set(error, "%s",
                        WTERMSIG(status) == SIGKILL ? "it took too long" : "it crashed");
    } else if (channel == REEVE_CHANNEL_WEBHOOK) {
        reeve_error_set(error, "%s",
                        code == EXIT_MESSAGE_REFUSED ? "the receiver does not take that JSON"
                                                     : curl_easy_strerror(code));
    } else if (code == EXIT_CANNOT_RUN) {
        reeve_error_set(error, "the daemon's user cannot run the program");
    } else {
        reeve_error_set(error, "it exited with %d", code);
    }
    reeve_error_set(error, "a notification failed: %s; check %s", error->text,
                    reeve_channel_name(channel));
}

/* A command may have done part of its job, and a refused message would hold up the rest. */
bool reeve_delivery_may_be_repeated(reeve_channel channel, int status)
{
    return channel == REEVE_CHANNEL_WEBHOOK &&
           !(WIFEXITED(status) && WEXITSTATUS(status) == EXIT_MESSAGE_REFUSED);
}
