/* The settings that a reload cannot change. */
#include "config/config.h"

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

const char *reeve_config_needs_restart(const reeve_config *running, const reeve_config *fresh)
{
    const struct {
        const char *name;
        bool differs;
    } fixed[] = {
        {"listen", endpoints_differ(&running->listen, &fresh->listen)},
        {"redirect_listen", endpoints_differ(&running->redirect_listen, &fresh->redirect_listen)},
        {"admin", !reeve_endpoint_equals(&running->admin, &fresh->admin)},
        {"state", texts_differ(running->state, fresh->state)},
        {"user", texts_differ(running->user, fresh->user)},
        {"nginx", texts_differ(running->nginx, fresh->nginx)},
    };
    for (size_t i = 0; i < REEVE_COUNT(fixed); i++) {
        if (fixed[i].differs) {
            return fixed[i].name;
        }
    }
    return NULL;
}
