/* The `files` probe: how a tree differs from its baseline. */
#include <sys/stat.h>

#include "patrol/checksums.h"
#include "patrol/probe.h"
#include "patrol/tree.h"

/* Of the time-out. The rest is for listing, or one endless file would hide every other change. */
#define READING_SHARE 0.9

/* Owners stay out of the identity, since they differ between sites that changed alike. */
static void add(reeve_findings *findings, const char *kind, const char *key,
                const reeve_entry *entry)
{
    reeve_pool pool = {0};
    reeve_findings_add(findings, kind, key,
                       reeve_pool_format(&pool, "%s\t%c %o %s", key,
                                         reeve_entry_is_folder(entry) ? 'd' : entry->type,
                                         entry->mode, entry->digest));
    reeve_pool_free(&pool);
}

static bool is_vouched_for(const reeve_comparison *comparison, const char *key,
                           const reeve_entry *entry)
{
    return entry->type == REEVE_ENTRY_FILE && !(entry->mode & (S_ISUID | S_ISGID)) &&
           reeve_checksums_vouch(comparison->checksums, key, entry->digest);
}

static bool differs_in_content(const reeve_entry *before, const reeve_entry *now)
{
    if (reeve_entry_is_folder(before) && reeve_entry_is_folder(now)) {
        return false;
    }
    return before->type != now->type ||
           (*before->digest && *now->digest && strcmp(before->digest, now->digest) != 0);
}

static bool lies_in_closed_folder(const json_t *survey, const char *key)
{
    reeve_entry folder;
    for (const char *end = key; end; end = strchr(end + 1, '/')) {
        const json_t *value = end == key ? json_object_get(survey, ".")
                                         : json_object_getn(survey, key, (size_t)(end - key));
        if (reeve_entry_parse(value, &folder) && folder.type == REEVE_ENTRY_CLOSED_FOLDER) {
            return true;
        }
    }
    return false;
}

/* NULL if it is no finding. A folder that holds something is spoken for by what it holds. */
static const char *judge_present(const reeve_comparison *comparison, const char *key,
                                 const reeve_entry *now)
{
    reeve_entry before;
    if (!reeve_entry_parse(json_object_get(comparison->baseline, key), &before)) {
        bool is_harmless = now->type == REEVE_ENTRY_FOLDER ||
                           is_vouched_for(comparison, key, now) ||
                           lies_in_closed_folder(comparison->baseline, key);
        return is_harmless ? NULL : "added";
    }
    if (differs_in_content(&before, now) && !is_vouched_for(comparison, key, now)) {
        return "changed";
    }
    if (before.mode != now->mode) {
        return "mode";
    }
    return reeve_span_equals(before.owner, now->owner) ? NULL : "owner";
}

/* Whether the survey would have listed the entry, had it been there. */
static bool is_in_view(const reeve_comparison *comparison, const json_t *survey, char *key,
                       const reeve_entry *entry)
{
    const reeve_texts *ignore = &comparison->settings->ignore;
    if (reeve_tree_ignores(ignore, key, reeve_entry_is_folder(entry)) != REEVE_IGNORE_NOTHING ||
        lies_in_closed_folder(survey, key)) {
        return false;
    }
    for (char *slash; (slash = strrchr(key, '/'));) {
        *slash = '\0';
        if (reeve_tree_ignores(ignore, key, true) == REEVE_IGNORE_SUBTREE) {
            return false;
        }
    }
    return true;
}

static bool is_unread(const reeve_entry *entry)
{
    return entry->type == REEVE_ENTRY_CLOSED_FOLDER ||
           ((entry->type == REEVE_ENTRY_FILE || entry->type == REEVE_ENTRY_LINK) &&
            !*entry->digest);
}

/* Whether the baseline knows something that the survey could not read. */
static bool would_forget(json_t *baseline, const json_t *survey)
{
    const char *key;
    json_t *value;
    json_object_foreach (baseline, key, value) {
        reeve_entry before;
        reeve_entry now;
        if (reeve_entry_parse(json_object_get(survey, key), &now)
                ? is_unread(&now) && reeve_entry_parse(value, &before) && !is_unread(&before)
                : lies_in_closed_folder(survey, key)) {
            return true;
        }
    }
    return false;
}

static void find_changes(const reeve_comparison *comparison, json_t *survey,
                         reeve_findings *findings)
{
    const char *key;
    json_t *value;
    reeve_entry entry;
    json_object_foreach (survey, key, value) {
        const char *kind =
            reeve_entry_parse(value, &entry) ? judge_present(comparison, key, &entry) : NULL;
        if (kind) {
            add(findings, kind, key, &entry);
        }
    }
}

static void find_removals(const reeve_comparison *comparison, const json_t *survey,
                          reeve_findings *findings)
{
    const char *key;
    json_t *value;
    reeve_entry entry;
    json_object_foreach (comparison->baseline, key, value) {
        if (!json_object_get(survey, key) && reeve_entry_parse(value, &entry) &&
            entry.type != REEVE_ENTRY_FOLDER &&
            is_in_view(comparison, survey, reeve_pool_copy(findings->pool, reeve_span_of(key)),
                       &entry)) {
            reeve_findings_add(findings, "removed", key, NULL);
        }
    }
}

void reeve_probe_files(const reeve_comparison *comparison, reeve_findings *findings)
{
    reeve_tree tree;
    reeve_time patience = (reeve_time)(READING_SHARE * (double)comparison->settings->timeout);
    bool is_whole = reeve_tree_survey(comparison->target, &comparison->settings->ignore, patience,
                                      &tree, &findings->trouble);
    /* Also in the part before a limit, or filling the folder would hide a break-in. */
    if (comparison->baseline) {
        find_changes(comparison, tree.survey, findings);
    }
    if (is_whole) {
        find_removals(comparison, tree.survey, findings);
        if (tree.unread > 0) {
            reeve_error_set(
                &findings->trouble,
                "cannot read %s (%zu unread in all); `ignore` it, or see to `user` or `timeout`",
                tree.first_unread.text, tree.unread);
        }
        /* Harmless differences renew the baseline, unless that would forget what was not read. */
        if (!comparison->baseline || findings->list.count > 0 ||
            (!json_equal(tree.survey, comparison->baseline) &&
             !would_forget(comparison->baseline, tree.survey))) {
            findings->survey = json_incref(tree.survey);
        }
    }
    json_decref(tree.survey);
}
