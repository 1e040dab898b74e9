#include "filter/context.h"

#define IS_CLOSED(text) (memchr(text, '\0', sizeof(text)) != NULL)

const char *reeve_kind_name(reeve_kind kind)
{
    static const char *const names[REEVE_KINDS] = {"navigation", "form", "fetch",
                                                   "save",       "read", "write"};
    return names[kind];
}

const char *reeve_standing_name(reeve_standing standing)
{
    static const char *const names[REEVE_STANDINGS] = {"new", "known", "cleared", "member"};
    return names[standing];
}

bool reeve_context_is_valid(const reeve_context *context)
{
    return context->kind < REEVE_KINDS && context->standing < REEVE_STANDINGS &&
           context->progress < REEVE_PROGRESS_STEPS && context->referrer < REEVE_REFERRER_KINDS &&
           IS_CLOSED(context->site) && IS_CLOSED(context->method) && IS_CLOSED(context->path) &&
           IS_CLOSED(context->agent);
}
