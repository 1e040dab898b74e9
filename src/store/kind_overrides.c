#include "store/kind_overrides.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "filter/traits.h"

#define OF_KINDS "(subject GLOB 'kind:*' OR subject GLOB 'agent:*')"

enum {
    ID_DIGITS = 12,
    AGENT_LENGTH_LEAST = 3 /* a shorter text is in nearly every agent */
};

const char *reeve_kind_subject(const reeve_context *context, char subject[REEVE_SUBJECT_SIZE])
{
    snprintf(subject, REEVE_SUBJECT_SIZE, "kind:%0*" PRIx64, ID_DIGITS,
             reeve_context_kind_id(context));
    return subject;
}

static bool parse_agent(reeve_span text, reeve_kind_rule *rule)
{
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] < ' ' || text.data[i] > '~') {
            return false;
        }
    }
    reeve_span_copy(text, rule->agent, sizeof rule->agent);
    return text.length >= AGENT_LENGTH_LEAST && text.length < sizeof rule->agent;
}

bool reeve_kind_subject_parse(const char *subject, reeve_kind_rule *rule)
{
    reeve_span text = reeve_span_of(subject);
    reeve_span prefix = reeve_span_cut(&text, ':');
    if (reeve_span_equals(prefix, REEVE_SPAN("agent"))) {
        return parse_agent(text, rule);
    }
    if (!reeve_span_equals(prefix, REEVE_SPAN("kind")) || text.length != ID_DIGITS ||
        strspn(text.data, "0123456789abcdef") != ID_DIGITS) {
        return false;
    }
    rule->kind_id = strtoull(text.data, NULL, 16);
    return rule->kind_id != 0;
}

int64_t reeve_kind_overrides_count(reeve_db *db)
{
    return reeve_db_integer(db, "SELECT count(*) FROM overrides WHERE " OF_KINDS, NULL);
}

json_t *reeve_kind_overrides_json(reeve_db *db, const char *subject, const char *site,
                                  reeve_time now)
{
    return reeve_db_json(
        db,
        "SELECT effect, site FROM overrides WHERE subject = ?1 AND (?2 = '' OR site IN ('', ?2))"
        " AND (expires = 0 OR expires > ?3) ORDER BY site = ?2 DESC",
        REEVE_DB_VALUES(REEVE_DB_TEXT(subject), REEVE_DB_TEXT(site), REEVE_DB_INTEGER(now)));
}

size_t reeve_kind_overrides_read(reeve_db *db, reeve_time now,
                                 reeve_kind_rule rules[REEVE_KIND_RULES_MAX])
{
    size_t count = 0;
    sqlite3_stmt *row =
        reeve_db_query(db,
                       "SELECT subject, site, effect = 'deny', expires FROM overrides"
                       " WHERE " OF_KINDS " AND (expires = 0 OR expires > ?)",
                       REEVE_DB_VALUES(REEVE_DB_INTEGER(now)));
    while (count < REEVE_KIND_RULES_MAX && reeve_db_row(db, row)) {
        reeve_kind_rule rule = {.denies = sqlite3_column_int(row, 2),
                                .expires = sqlite3_column_int64(row, 3)};
        reeve_span_copy(reeve_db_bytes(row, 1), rule.site, sizeof rule.site);
        if (reeve_kind_subject_parse((const char *)sqlite3_column_text(row, 0), &rule)) {
            rules[count++] = rule;
        }
    }
    return count;
}
