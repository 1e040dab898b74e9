/* A copy of the runner that sleeps until the runner dies. The daemon, without root, could make
 * none. */
#pragma once

#include <sys/types.h>

/* As fork(), but the child returns only once its parent has died. SIGUSR1 must be blocked. */
pid_t reeve_spare_fork(void);

/* Ends the spare, if there is one, and zeroes its id. */
void reeve_spare_dismiss(pid_t *spare);
