#include "scratch_store.h"

#include <stdlib.h>
#include <unistd.h>

#include "scratch_folder.h"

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

int scratch_store_remove(void **state)
{
    (void)state;
    reeve_db_close(scratch_db);
    return scratch_remove(scratch_state);
}
