#include "patrol/spare.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t reeve_spare_fork(void)
{
    pid_t parent = getpid();
    pid_t child = fork();
    if (child != 0) {
        return child;
    }
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR1);
    prctl(PR_SET_NAME, "portreeve-spare");
    prctl(PR_SET_PDEATHSIG, SIGUSR1);
    while (getppid() == parent) {
        sigwaitinfo(&awaited, NULL);
    }
    prctl(PR_SET_PDEATHSIG, 0);
    return 0;
}

void reeve_spare_dismiss(pid_t *spare)
{
    if (*spare > 0) {
        kill(*spare, SIGKILL);
        waitpid(*spare, NULL, 0);
    }
    *spare = 0;
}
