/* A state folder with an open store, for one test at a time. */
#pragma once

#include "store/state.h"

extern char scratch_state[];
extern reeve_db *scratch_db;

/* As cmocka's set-up and tear-down. */
int scratch_store_open(void **state);
int scratch_store_remove(void **state);

#define STORE_TEST(name) \
    cmocka_unit_test_setup_teardown(name, scratch_store_open, scratch_store_remove)
