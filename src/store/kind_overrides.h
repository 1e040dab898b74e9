/* Overrides whose subject is a kind of visitor: "kind:" and an id, or "agent:" and a text. */
#pragma once

#include "filter/context.h"
#include "store/db.h"

enum {
    REEVE_SUBJECT_SIZE = sizeof "agent:" + sizeof((reeve_kind_rule *)0)->agent
};

/* Writes "kind:" and the context's id, and returns `subject`. */
const char *reeve_kind_subject(const reeve_context *context, char subject[REEVE_SUBJECT_SIZE]);

/* Sets the rule's `agent` or `kind_id`. An agent's text is 3 to 63 printable ASCII characters. */
REEVE_MUST_CHECK bool reeve_kind_subject_parse(const char *subject, reeve_kind_rule *rule);

int64_t reeve_kind_overrides_count(reeve_db *db);

/* Those in force for this very subject, the one that wins first. */
json_t *reeve_kind_overrides_json(reeve_db *db, const char *subject, const char *site,
                                  reeve_time now);

/* Fills `rules` with those in force, and returns how many. */
size_t reeve_kind_overrides_read(reeve_db *db, reeve_time now,
                                 reeve_kind_rule rules[REEVE_KIND_RULES_MAX]);
