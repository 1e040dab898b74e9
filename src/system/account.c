#include "system/account.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NAMELESS_ID_FIRST = 65529 /* neither Debian nor systemd hands out 65520 to 65533 */
};

/* Not nobody, whom other services and the patrol's probes share. */
static reeve_account nameless_account(void)
{
    uid_t id = NAMELESS_ID_FIRST;
    while (getpwuid(id) || getgrgid(id)) {
        id--;
    }
    return (reeve_account){id, id};
}

bool reeve_account_choose(const char *name, const char *state_folder, reeve_account *account,
                          reeve_error *error)
{
    *account = (reeve_account){.user = geteuid(), .group = getegid()};
    if (account->user != 0) {
        return true;
    }
    if (!name || !*name) {
        struct stat folder;
        if (stat(state_folder, &folder) == 0 && folder.st_uid != 0) {
            *account = (reeve_account){.user = folder.st_uid, .group = folder.st_gid};
            return true;
        }
        name = "portreeve";
        if (!getpwnam(name)) {
            *account = nameless_account();
            return true;
        }
    }
    const struct passwd *entry = getpwnam(name);
    if (!entry) {
        return REEVE_FAIL(error, "there is no user '%s' to run as; create it or set `user`", name);
    }
    *account = (reeve_account){.user = entry->pw_uid, .group = entry->pw_gid};
    return true;
}

bool reeve_account_become(const reeve_account *account, reeve_error *error)
{
    if (geteuid() != 0 || account->user == 0) {
        return true;
    }
    /* The kernel clears the parent-death signal when the user changes. */
    int death_signal = 0;
    pid_t parent = getppid();
    prctl(PR_GET_PDEATHSIG, &death_signal);
    if (setgroups(1, &account->group) != 0 || setgid(account->group) != 0 ||
        setuid(account->user) != 0) {
        return REEVE_FAIL(error, "cannot change from root to user %u: %s; start as another user",
                          account->user, strerror(errno));
    }
    prctl(PR_SET_PDEATHSIG, death_signal);
    if (death_signal != 0 && getppid() != parent) {
        raise(death_signal);
    }
    return true;
}
