#include "filter/context.h"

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
           REEVE_TEXT_IS_CLOSED(context->site) && REEVE_TEXT_IS_CLOSED(context->method) &&
           REEVE_TEXT_IS_CLOSED(context->path) && REEVE_TEXT_IS_CLOSED(context->agent);
}
