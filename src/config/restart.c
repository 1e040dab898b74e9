#include "config/restart.h"

typedef struct {
    const char *name;
    bool differs;
} comparison;

static const char *first_change(const comparison *settings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (settings[i].differs) {
            return settings[i].name;
        }
    }
    return NULL;
}

static bool texts_differ(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "") != 0;
}

static bool endpoints_differ(const reeve_endpoints *a, const reeve_endpoints *b)
{
    bool differ = a->count != b->count;
    for (size_t i = 0; i < a->count && !differ; i++) {
        differ = !reeve_endpoint_equals(&a->items[i], &b->items[i]);
    }
    return differ;
}

const char *reeve_restart_for_daemon(const reeve_config *running, const reeve_config *fresh)
{
    const comparison fixed[] = {
        {"state", texts_differ(running->state, fresh->state)},
        {"user", texts_differ(running->user, fresh->user)},
        {"admin", !reeve_endpoint_equals(&running->admin, &fresh->admin)},
        {"link", texts_differ(running->link, fresh->link)},
        {"redis", texts_differ(running->redis.name, fresh->redis.name)},
        {"learner", running->learner != fresh->learner},
        {"learn", running->learn != fresh->learn},
    };
    return first_change(fixed, REEVE_COUNT(fixed));
}

const char *reeve_restart_for_serve(const reeve_config *running, const reeve_config *fresh)
{
    const comparison fixed[] = {
        {"listen", endpoints_differ(&running->listen, &fresh->listen)},
        {"redirect_listen", endpoints_differ(&running->redirect_listen, &fresh->redirect_listen)},
        {"admin", !reeve_endpoint_equals(&running->admin, &fresh->admin)},
        {"state", texts_differ(running->state, fresh->state)},
        {"user", texts_differ(running->user, fresh->user)},
        {"nginx", texts_differ(running->nginx, fresh->nginx)},
    };
    return first_change(fixed, REEVE_COUNT(fixed));
}
