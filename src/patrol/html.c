/* The allocator is the one place where Gumbo calls back, so the limits are enforced from there. */
#include "patrol/html.h"

#include <setjmp.h>
#include <stdlib.h>
#include <time.h>

#include "system/memory.h"

enum {
    MIB = 1 << 20,
    DEPTH_MAX = 1024,
    MEMORY_LEAST = 16 * MIB, /* asked for in all; a dense table needs 30 times its size */
    MEMORY_PER_BYTE = 48,
    ALLOCATIONS_PER_CHECK = 512,
    BLOCKS_SEARCHED = 64
};

/* Seconds of CPU. A real page needs a tenth of that for each MiB. */
#define TIME_LEAST 1.0
#define TIME_PER_MIB 2.0
#define TIME_PER_CHECK_MOST 0.25 /* or a virtual machine's pause could pass for work */

typedef struct reeve_html_block {
    LIST_ENTRY(reeve_html_block) link;
    size_t size;
    void *content[];
} block;

typedef struct {
    reeve_html *html;
    size_t memory_left, allocations;
    double time_left;
    clock_t checked_at;
    reeve_error *error;
    jmp_buf refusal;
} parser;

const GumboElement *reeve_html_element(const GumboNode *node)
{
    bool is_element = node->type == GUMBO_NODE_ELEMENT || node->type == GUMBO_NODE_TEMPLATE;
    return is_element ? &node->v.element : NULL;
}

static void check_depth(parser *p, int depth)
{
    if (depth > DEPTH_MAX) {
        reeve_error_set(p->error, "its elements nest more than %d deep", DEPTH_MAX);
        longjmp(p->refusal, 1);
    }
}

/* Gumbo's other blocks of that size hold text or pointers, which never read as an element's type.
 */
static int depth_of_newest_element(const reeve_html *html)
{
    const block *each = LIST_FIRST(&html->blocks);
    for (int i = 0; each && i < BLOCKS_SEARCHED; i++, each = LIST_NEXT(each, link)) {
        const GumboNode *node = (const GumboNode *)each->content;
        if (each->size == sizeof *node && reeve_html_element(node) && node->parent) {
            int depth = 0;
            while ((node = node->parent)) {
                depth++;
            }
            return depth;
        }
    }
    return 0;
}

static void check_time(parser *p)
{
    clock_t now = clock();
    p->time_left -= REEVE_MIN((double)(now - p->checked_at) / CLOCKS_PER_SEC, TIME_PER_CHECK_MOST);
    p->checked_at = now;
    if (p->time_left < 0) {
        reeve_error_set(p->error, "it takes over %g s to parse, and %g s for each MiB", TIME_LEAST,
                        TIME_PER_MIB);
        longjmp(p->refusal, 1);
    }
}

static void *allocate(void *user, size_t size)
{
    parser *p = user;
    if (size > p->memory_left) {
        reeve_error_set(p->error, "it takes over %d MiB to parse, and %d times its size",
                        MEMORY_LEAST / MIB, MEMORY_PER_BYTE);
        longjmp(p->refusal, 1);
    }
    p->memory_left -= size;
    if (++p->allocations % ALLOCATIONS_PER_CHECK == 0) {
        check_depth(p, depth_of_newest_element(p->html));
        check_time(p);
    }
    block *made = reeve_allocate(sizeof *made + size);
    made->size = size;
    LIST_INSERT_HEAD(&p->html->blocks, made, link);
    return made->content;
}

static void release(void *unused, void *content)
{
    (void)unused;
    if (content) {
        block *gone = (block *)((char *)content - offsetof(block, content));
        LIST_REMOVE(gone, link);
        free(gone);
    }
}

/* The checks on the way only take samples. */
static void check_tree(parser *p, const GumboElement *element, int depth)
{
    check_depth(p, depth);
    for (unsigned i = 0; i < element->children.length; i++) {
        const GumboElement *child = reeve_html_element(element->children.data[i]);
        if (child) {
            check_tree(p, child, depth + 1);
        }
    }
}

bool reeve_html_parse(reeve_span text, reeve_html *html, reeve_error *error)
{
    *html = (reeve_html){0};
    /* Browsers heed the mark, while Gumbo would see no tag at all. */
    if (reeve_span_starts(text, REEVE_SPAN("\xff\xfe")) ||
        reeve_span_starts(text, REEVE_SPAN("\xfe\xff"))) {
        return REEVE_FAIL(error, "it is written in UTF-16");
    }
    parser p = {.html = html,
                .memory_left = MEMORY_LEAST + MEMORY_PER_BYTE * text.length,
                .time_left = TIME_LEAST + TIME_PER_MIB * (double)text.length / MIB,
                .checked_at = clock(),
                .error = error};
    GumboOptions options = kGumboDefaultOptions;
    options.allocator = allocate;
    options.deallocator = release;
    options.userdata = &p;
    options.max_errors = 0;
    if (setjmp(p.refusal) != 0) {
        return false;
    }
    html->root = &gumbo_parse_with_options(&options, text.data, text.length)->root->v.element;
    check_tree(&p, html->root, 1);
    return true;
}

void reeve_html_free(reeve_html *html)
{
    for (block *each = LIST_FIRST(&html->blocks), *older; each; each = older) {
        older = LIST_NEXT(each, link);
        free(each);
    }
    *html = (reeve_html){0};
}
