#include "store/snapshot.h"

#include <sodium.h>
#include <stdlib.h>

#include "system/memory.h"

enum {
    CHUNK_SIZE = 4000 /* bytes: one of SQLite's pages, less its headers */
};

static size_t count_chunks(reeve_span bytes)
{
    return (bytes.length + CHUNK_SIZE - 1) / CHUNK_SIZE;
}

static reeve_span chunk_of(reeve_span bytes, size_t number)
{
    reeve_span rest = reeve_span_after(bytes, number * CHUNK_SIZE);
    return (reeve_span){rest.data, REEVE_MIN(rest.length, CHUNK_SIZE)};
}

static void start_hashes(reeve_snapshot *snapshot, size_t count)
{
    reeve_snapshot_clear(snapshot);
    randombytes_buf(&snapshot->key, sizeof snapshot->key);
    snapshot->hashes = reeve_allocate(count * sizeof *snapshot->hashes);
    snapshot->count = count;
}

char *reeve_snapshot_read(reeve_snapshot *snapshot, reeve_db *db, size_t *size)
{
    size_t count = (size_t)reeve_db_integer(db, "SELECT count(*) FROM snapshot", NULL);
    char *bytes = count > 0 ? reeve_allocate(count * CHUNK_SIZE) : NULL;
    start_hashes(snapshot, count);
    *size = 0;
    sqlite3_stmt *query = reeve_db_query(db, "SELECT * FROM snapshot ORDER BY chunk", NULL);
    for (size_t i = 0; i < count && reeve_db_row(db, query); i++) {
        reeve_span chunk = {bytes + *size, (size_t)sqlite3_column_int64(query, 1)};
        reeve_span head = reeve_db_bytes(query, 2);
        if (sqlite3_column_int64(query, 0) != (int64_t)i || chunk.length > CHUNK_SIZE ||
            head.length > chunk.length) {
            break;
        }
        memcpy(bytes + *size, head.data, head.length);
        *size += chunk.length;
        snapshot->hashes[i] = reeve_hash_span(&snapshot->key, chunk);
    }
    return bytes;
}

/* Closing zeros are left out, since a quiet site's tables are mostly empty. */
static void write_chunk(reeve_db *db, size_t number, reeve_span chunk)
{
    size_t head = chunk.length;
    while (head > 0 && chunk.data[head - 1] == 0) {
        head--;
    }
    reeve_db_run(db,
                 "INSERT INTO snapshot VALUES (?1, ?2, ?3)"
                 " ON CONFLICT DO UPDATE SET size = ?2, head = ?3",
                 REEVE_DB_VALUES(REEVE_DB_INTEGER(number), REEVE_DB_INTEGER(chunk.length),
                                 REEVE_DB_BLOB(chunk.data, head)));
}

size_t reeve_snapshot_write(reeve_snapshot *snapshot, reeve_db *db, reeve_span bytes)
{
    size_t written = 0;
    if (count_chunks(bytes) != snapshot->count) {
        start_hashes(snapshot, count_chunks(bytes));
    }
    for (size_t i = 0; i < snapshot->count; i++) {
        reeve_span chunk = chunk_of(bytes, i);
        uint64_t hash = reeve_hash_span(&snapshot->key, chunk);
        if (hash != snapshot->hashes[i]) {
            snapshot->hashes[i] = hash;
            written++;
            write_chunk(db, i, chunk);
        }
    }
    reeve_db_run(db, "DELETE FROM snapshot WHERE chunk >= ?",
                 REEVE_DB_VALUES(REEVE_DB_INTEGER(snapshot->count)));
    return written;
}

void reeve_snapshot_clear(reeve_snapshot *snapshot)
{
    free(snapshot->hashes);
    *snapshot = (reeve_snapshot){0};
}
