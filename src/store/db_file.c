/* Opens, migrates, mends and closes a store's file. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/connection.h"
#include "system/clock.h"
#include "system/memory.h"

#define PATIENCE_DEFAULT (3 * REEVE_SECOND)

/* Deleted addresses are overwritten, and a file of another user runs nothing in root's process. */
static const char settings[] = "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 8388608;"
                               "PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY;"
                               "PRAGMA secure_delete = ON; PRAGMA trusted_schema = OFF";

void reeve_db_set_patience(reeve_db *db, reeve_time patience)
{
    if (db) {
        db->patience = (int)patience;
        sqlite3_busy_timeout(db->connection, db->patience);
    }
}

bool reeve_db_scrub(reeve_db *db)
{
    sqlite3_busy_timeout(db->connection, 0);
    int code =
        sqlite3_wal_checkpoint_v2(db->connection, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(db->connection, db->patience);
    return code == SQLITE_OK;
}

static void iso_time(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    char text[REEVE_TIME_TEXT_SIZE];
    if (count == 1 && sqlite3_value_int64(arguments[0]) != 0) {
        reeve_clock_format(sqlite3_value_int64(arguments[0]), text);
        sqlite3_result_text(call, text, -1, SQLITE_TRANSIENT);
    }
}

static bool migrate(reeve_db *db, const char *const *migrations, reeve_error *error)
{
    static const char read_version[] = "PRAGMA user_version";
    int64_t newest = 0;
    while (migrations[newest]) {
        newest++;
    }
    int64_t version = reeve_db_integer(db, read_version, NULL);
    if (version < 0 || version > newest) {
        sqlite3_db_config(db->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        return REEVE_FAIL(error,
                          "%s has schema version %lld, but this release knows only up to %lld; "
                          "run the newer release that wrote it, or name another state folder",
                          db->path, (long long)version, (long long)newest);
    }
    reeve_db_execute(db, settings);
    if (version < newest) {
        reeve_db_begin(db, REEVE_DB_DURABLE);
        /* Read again, since another process may have migrated before we had the lock. */
        for (version = reeve_db_integer(db, read_version, NULL); version < newest; version++) {
            char write_version[64];
            snprintf(write_version, sizeof write_version, "PRAGMA user_version = %lld",
                     (long long)version + 1);
            reeve_db_execute(db, migrations[version]);
            reeve_db_execute(db, write_version);
        }
    }
    /* This read opens the write-ahead log, which may be out of reach once root is given up. */
    reeve_db_integer(db, read_version, NULL);
    return reeve_db_finish(db, error);
}

/*
 * SQLite gives its side files the owner and mode of the main one. An existing file is never opened
 * here, since closing it would drop the locks of this process's other connections.
 */
static bool find_or_create(const char *path, const reeve_account *creator)
{
    int file = creator ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    if (file < 0) {
        return (!creator || errno == EEXIST) && access(path, R_OK | W_OK) == 0;
    }
    bool given = geteuid() != 0 || fchown(file, creator->user, creator->group) == 0;
    return close(file) == 0 && given;
}

static bool connect_to(reeve_db *db, const reeve_db_options *options, reeve_error *error)
{
    /* The folder may be reached by a link, but the file must not be one. */
    char folder[PATH_MAX];
    bool found = realpath(options->folder, folder) != NULL;
    snprintf(db->path, sizeof db->path, "%s/%s", found ? folder : options->folder, options->name);
    if (!found || !find_or_create(db->path, options->creator)) {
        return REEVE_FAIL(error, "cannot open %s: %s; %s", db->path, strerror(errno),
                          errno == EACCES ? reeve_db_cure(SQLITE_CANTOPEN)
                                          : "give --state the folder that Portreeve runs with");
    }
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOFOLLOW | SQLITE_OPEN_NOMUTEX;
    if (!reeve_db_check(db, sqlite3_open_v2(db->path, &db->connection, flags, NULL))) {
        *error = db->failure;
        return false;
    }
    reeve_db_set_patience(db, PATIENCE_DEFAULT);
    sqlite3_db_config(db->connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    /* The side files stay when it is closed, as a full disk would have no room to make them. */
    sqlite3_file_control(db->connection, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){1});
    sqlite3_create_function(db->connection, "iso_time", 1, SQLITE_UTF8, NULL, iso_time, NULL, NULL);
    return true;
}

reeve_db *reeve_db_open(const reeve_db_options *options, reeve_error *error)
{
    reeve_db *db = reeve_allocate(sizeof *db);
    db->migrations = options->migrations;
    if (!connect_to(db, options, error) || !migrate(db, options->migrations, error)) {
        reeve_db_close(db);
        return NULL;
    }
    return db;
}

void reeve_db_close(reeve_db *db)
{
    if (!db) {
        return;
    }
    for (size_t i = 0; i < db->statement_count; i++) {
        sqlite3_finalize(db->statements[i].statement);
    }
    sqlite3_close(db->connection);
    free(db);
}

const char *reeve_db_name(const reeve_db *db)
{
    return strrchr(db->path, '/') + 1;
}

static void remove_file(const char *folder, const char *name, const char *ending)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s%s", folder, name, ending);
    unlink(path);
}

bool reeve_db_write_again(reeve_db *db, const char *folder, const reeve_account *creator,
                          reeve_error *error)
{
    const char *name = reeve_db_name(db);
    remove_file(folder, name, "-wal");
    remove_file(folder, name, "-shm");
    reeve_db *copy =
        reeve_db_open(&(reeve_db_options){folder, name, db->migrations, creator}, error);
    if (copy) {
        sqlite3_backup *backup =
            sqlite3_backup_init(copy->connection, "main", db->connection, "main");
        reeve_db_check(copy, backup ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR);
        reeve_db_check(copy, sqlite3_backup_finish(backup));
    }
    if (!copy || !reeve_db_finish(copy, error)) {
        reeve_db_close(copy);
        remove_file(folder, name, "");
        return false;
    }
    reeve_db_set_patience(copy, db->patience);
    const reeve_db deleted = *db;
    *db = *copy;
    *copy = deleted;
    reeve_db_close(copy);
    return true;
}
