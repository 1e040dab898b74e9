#include "serve/rescue.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "system/file.h"

static const struct {
    const char *file, *log, *index;
} names[REEVE_RESCUED_STORES] = {
    {REEVE_STATE_STORE, REEVE_STATE_STORE "-wal", REEVE_STATE_STORE "-shm"},
    {REEVE_STATE_LEDGER, REEVE_STATE_LEDGER "-wal", REEVE_STATE_LEDGER "-shm"},
};

/* The folder's owner could put a link there, to have root copy another's file for them. */
static int open_own(const reeve_claim *claim, const char *name)
{
    int file = openat(claim->lock, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_uid != claim->account.user) {
        reeve_descriptor_close(&file);
    }
    return file;
}

static void let_go(reeve_rescue *rescue, size_t store)
{
    if (rescue->stores[store].is_held) {
        close(rescue->stores[store].file);
        close(rescue->stores[store].log);
        rescue->stores[store].is_held = false;
    }
}

void reeve_rescue_hold(reeve_rescue *rescue, const reeve_claim *claim)
{
    for (size_t store = 0; store < REEVE_RESCUED_STORES; store++) {
        int file = open_own(claim, names[store].file);
        int log = open_own(claim, names[store].log);
        if (file < 0 || log < 0) {
            reeve_descriptor_close(&file);
            reeve_descriptor_close(&log);
            continue;
        }
        let_go(rescue, store);
        rescue->stores[store].is_held = true;
        rescue->stores[store].file = file;
        rescue->stores[store].log = log;
    }
}

static bool is_lost(const reeve_rescue *rescue, const reeve_claim *claim, size_t store)
{
    return rescue->stores[store].is_held && reeve_folder_lacks(claim->lock, names[store].file);
}

bool reeve_rescue_is_needed(const reeve_rescue *rescue, const reeve_claim *claim)
{
    bool needed = false;
    for (size_t store = 0; store < REEVE_RESCUED_STORES; store++) {
        needed |= is_lost(rescue, claim, store);
    }
    return needed;
}

static bool copy(int file, const reeve_claim *claim, const char *name)
{
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    char *bytes = size > 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : "";
    bool copied =
        bytes != MAP_FAILED &&
        reeve_file_replace(claim->lock, name, (reeve_span){bytes, size}, 0600, &claim->account);
    if (size > 0 && bytes != MAP_FAILED) {
        munmap(bytes, size);
    }
    return copied;
}

bool reeve_rescue_put_back(const reeve_rescue *rescue, reeve_claim *claim, const char *path,
                           reeve_error *error)
{
    if (!reeve_claim_renew(claim, path, error)) {
        return false;
    }
    for (size_t store = 0; store < REEVE_RESCUED_STORES; store++) {
        if (!is_lost(rescue, claim, store)) {
            continue;
        }
        unlinkat(claim->lock, names[store].index, 0);
        /* The file comes last, so that a try which fails half way is made again. */
        if (!copy(rescue->stores[store].log, claim, names[store].log) ||
            !copy(rescue->stores[store].file, claim, names[store].file)) {
            return REEVE_FAIL(error, "cannot write the store to %s again: %s; check its disk", path,
                              strerror(errno));
        }
    }
    return true;
}

void reeve_rescue_let_go(reeve_rescue *rescue)
{
    for (size_t store = 0; store < REEVE_RESCUED_STORES; store++) {
        let_go(rescue, store);
    }
}
