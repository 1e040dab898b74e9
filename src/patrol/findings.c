#include "patrol/findings.h"

#include <stdlib.h>

#include "base/text.h"
#include "patrol/digest.h"
#include "system/json.h"

enum {
    LISTED_MAX = 5000, /* findings of one probe; the count and fingerprint cover all */
    SUBJECT_SIZE = 1024
};

/* The digest stands for what is cut off, so that long paths do not fill the memory twice. */
static const char *keep_identity(reeve_pool *pool, reeve_span text)
{
    return text.length <= SUBJECT_SIZE ? reeve_pool_copy(pool, text)
                                       : reeve_pool_format(pool, "%.*s%s", SUBJECT_SIZE, text.data,
                                                           reeve_digest_of(text).text);
}

void reeve_findings_add(reeve_findings *findings, const char *kind, const char *subject,
                        const char *identity)
{
    reeve_pool *pool = findings->pool;
    *REEVE_LIST_ADD(pool, &findings->list) = (reeve_finding){
        reeve_pool_copy(pool, reeve_span_of(kind)),
        reeve_pool_copy(pool, (reeve_span){subject, strnlen(subject, SUBJECT_SIZE)}),
        keep_identity(pool, reeve_span_of(identity ? identity : subject))};
}

static int compare_findings(const void *left, const void *right)
{
    const reeve_finding *a = left;
    const reeve_finding *b = right;
    int order = strcmp(a->kind, b->kind);
    return order != 0 ? order : strcmp(a->identity, b->identity);
}

json_t *reeve_findings_summarise(reeve_findings *findings)
{
    const char *trouble = findings->trouble.text;
    const char *said = *trouble ? trouble : findings->note;
    json_t *note = said ? reeve_json_text(said) : NULL;
    size_t count = findings->list.count;
    if (count == 0) {
        return json_pack("{ss so*}", "state", *trouble ? "unknown" : "clean", "note", note);
    }
    qsort(findings->list.items, count, sizeof(reeve_finding), compare_findings);
    json_t *listed = json_array();
    reeve_digest_begin();
    for (size_t i = 0; i < count; i++) {
        const reeve_finding *finding = &findings->list.items[i];
        reeve_digest_add_text(finding->kind);
        reeve_digest_add_text(finding->identity);
        if (i < LISTED_MAX) {
            char subject[SUBJECT_SIZE];
            reeve_text_printable(reeve_span_of(finding->subject), subject, sizeof subject);
            json_array_append_new(listed,
                                  json_pack("{ss ss}", "kind", finding->kind, "subject", subject));
        }
    }
    reeve_digest fingerprint = reeve_digest_end();
    return json_pack("{ss so* sI ss so}", "state", "finding", "note", note, "count",
                     (json_int_t)count, "fingerprint", fingerprint.text, "findings", listed);
}
