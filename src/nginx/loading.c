/*
 * Loads a new model in slices, between which requests go on: one with many networks would hold them
 * up for tens of milliseconds. It is read, since a mapped file that is cut short kills the worker.
 */
#include "nginx/module.h"

enum {
    PAUSE_MS = 1
};

static struct {
    struct stat file; /* the latest, whether good, bad or still being read */
    const reeve_main_conf *conf;
    ngx_event_t timer;
    int descriptor;
    char *bytes; /* NULL unless it is being read */
    reeve_model_sum sum;
    void *in_use;
} loading;

static void end(bool is_good)
{
    if (!is_good) {
        ngx_log_error(NGX_LOG_ERR, loading.timer.log, 0,
                      "portreeve: the model in \"%V\" is damaged or from another release; the "
                      "last good one stays in use",
                      &loading.conf->link_folder);
    }
    free(is_good ? loading.in_use : loading.bytes);
    loading.in_use = is_good ? loading.bytes : loading.in_use;
    loading.bytes = NULL;
    close(loading.descriptor);
}

static void read_slice(void)
{
    const reeve_span file = {loading.bytes, (size_t)loading.file.st_size};
    size_t size = REEVE_MIN(file.length - loading.sum.length, REEVE_MODEL_SLICE);
    if (read(loading.descriptor, loading.bytes + loading.sum.length, size) != (ssize_t)size) {
        end(false);
        return;
    }
    reeve_model_sum_slice(&loading.sum, file);
    if (loading.sum.length == file.length) {
        reeve_model model;
        bool is_good = reeve_model_open_summed(file, loading.sum, &model);
        if (is_good) {
            reeve_filter_use_model(reeve_worker_filter, &model);
        }
        end(is_good);
    }
}

static void go_on(ngx_event_t *timer)
{
    if (loading.bytes) {
        read_slice();
    }
    if (loading.bytes) {
        ngx_add_timer(timer, PAUSE_MS);
    }
}

static bool is_latest(const struct stat *file)
{
    const struct stat *last = &loading.file;
    return file->st_ino == last->st_ino && file->st_size == last->st_size &&
           file->st_ctim.tv_sec == last->st_ctim.tv_sec &&
           file->st_ctim.tv_nsec == last->st_ctim.tv_nsec;
}

int reeve_loading_begin(const char *path, const reeve_main_conf *conf, ngx_log_t *log)
{
    if (loading.timer.timer_set) {
        return 0;
    }
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return errno;
    }
    struct stat file;
    if (fstat(descriptor, &file) != 0 || is_latest(&file)) {
        close(descriptor);
        return 0;
    }
    loading.file = file;
    loading.conf = conf;
    loading.timer = reeve_nginx_timer(go_on, log);
    loading.descriptor = descriptor;
    loading.sum = (reeve_model_sum){0};
    loading.bytes = file.st_size > 0 && file.st_size <= REEVE_MODEL_SIZE_MAX
                        ? malloc((size_t)file.st_size)
                        : NULL;
    if (loading.bytes) {
        go_on(&loading.timer);
    } else {
        end(false);
    }
    return 0;
}

void reeve_loading_finish(void)
{
    while (loading.bytes) {
        read_slice();
    }
}
