#include "scratch_store.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define TEMPLATE "/tmp/reeve-state-XXXXXX"

char scratch_state[] = TEMPLATE;
reeve_db *scratch_db;

int scratch_store_open(void **state)
{
    (void)state;
    reeve_error error;
    memcpy(scratch_state, TEMPLATE, sizeof TEMPLATE);
    const reeve_account account = {.user = geteuid(), .group = getegid()};
    scratch_db = mkdtemp(scratch_state) ? reeve_state_open(scratch_state, &account, &error) : NULL;
    return scratch_db ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int scratch_store_remove(void **state)
{
    (void)state;
    reeve_db_close(scratch_db);
    return nftw(scratch_state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
