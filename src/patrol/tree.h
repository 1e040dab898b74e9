/* Surveys a directory tree: every byte of every file, following no link and opening no device. */
#pragma once

#include <jansson.h>

#include "base/time.h"
#include "config/config.h"
#include "patrol/digest.h"

/* One entry of a survey, which is a JSON object from printable relative paths to such entries. */
typedef struct {
    char type;
    unsigned mode;
    reeve_span owner;   /* "UID:GID" */
    const char *digest; /* empty where there is no content, or it could not be read */
} reeve_entry;

enum {
    REEVE_ENTRY_FILE = 'f',
    REEVE_ENTRY_FOLDER = 'd',
    REEVE_ENTRY_EMPTY_FOLDER = 'e',
    REEVE_ENTRY_CLOSED_FOLDER = 'c', /* it could not be listed */
    REEVE_ENTRY_LINK = 'l',
    REEVE_ENTRY_SPECIAL = 's'
};

typedef struct {
    json_t *survey;
    size_t unread;            /* entries that could not be read */
    reeve_error first_unread; /* the first of them, and why */
} reeve_tree;

/*
 * Once `patience` has run out, files are listed but left unread. On failure the survey holds what
 * was seen until then. The caller releases it either way.
 */
REEVE_MUST_CHECK bool reeve_tree_survey(const char *root, const reeve_texts *ignore,
                                        reeve_time patience, reeve_tree *tree, reeve_error *error);

/* False if the value is no entry. The result borrows from it. */
REEVE_MUST_CHECK bool reeve_entry_parse(const json_t *value, reeve_entry *entry);
bool reeve_entry_is_folder(const reeve_entry *entry);

/* Writes the key of a path, which no other path has, and returns its length. */
size_t reeve_tree_key(reeve_span path, char *key, size_t size);

typedef enum {
    REEVE_IGNORE_NOTHING,
    REEVE_IGNORE_ENTRY, /* but not what it holds */
    REEVE_IGNORE_SUBTREE
} reeve_ignoring;

reeve_ignoring reeve_tree_ignores(const reeve_texts *patterns, const char *key, bool is_folder);
