#include "admin/amend.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "filter/model.h"
#include "store/state.h"
#include "system/file.h"
#include "system/link_folder.h"
#include "system/memory.h"

reeve_merged_rules reeve_amend_prepare(reeve_db *db)
{
    return reeve_overrides_merge(db, &(reeve_rules){0}, 0, 0);
}

static bool was_override(const reeve_network_rule *rule, const reeve_merged_rules *before)
{
    return rule->effect != REEVE_NETWORK_CRAWLER &&
           bsearch(rule, before->networks, before->rules.network_count, sizeof *rule,
                   reeve_network_rules_compare);
}

static bool write_amended(int folder, reeve_model model, const reeve_account *owner, reeve_db *db,
                          const reeve_merged_rules *before, const reeve_order *order)
{
    reeve_network_rule *others = reeve_allocate(model.rules.network_count * sizeof *others);
    reeve_rules base = model.rules;
    base.networks = others;
    base.network_count = 0;
    for (size_t i = 0; i < model.rules.network_count; i++) {
        if (!was_override(&model.rules.networks[i], before)) {
            others[base.network_count++] = model.rules.networks[i];
        }
    }
    reeve_merged_rules merged = reeve_overrides_merge(db, &base, 0, order->time);
    model.rules = merged.rules;
    reeve_pardon *pardons = reeve_allocate((model.pardon_count + 1) * sizeof *pardons);
    for (size_t i = 0; i < model.pardon_count; i++) {
        pardons[i] = model.pardons[i];
    }
    if (order->kind == REEVE_ORDER_FORGET) {
        pardons[model.pardon_count++] = (reeve_pardon){order->rule.network, order->time};
    }
    model.pardons = pardons;
    size_t size = reeve_model_size(&model);
    char *bytes = reeve_allocate(size);
    reeve_model_write(&model, bytes);
    bool written = !reeve_db_has_failed(db) &&
                   reeve_file_replace(folder, REEVE_LINK_MODEL, (reeve_span){bytes, size},
                                      REEVE_LINK_FILE_MODE, owner);
    free(bytes);
    free(pardons);
    reeve_merged_rules_free(&merged);
    free(others);
    return written;
}

/* The store names the link folder, so root acts there only as the store's owner. */
static bool become_owner(const char *state_folder)
{
    int folder = open(state_folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct stat store;
    reeve_error ignored;
    bool found = fstatat(folder, REEVE_STATE_STORE, &store, AT_SYMLINK_NOFOLLOW) == 0;
    reeve_descriptor_close(&folder);
    return found && reeve_account_become(&(reeve_account){store.st_uid, store.st_gid}, &ignored);
}

static bool amend_in(int folder, reeve_db *db, const char *state_folder,
                     const reeve_merged_rules *before, const reeve_order *order)
{
    struct stat status;
    if (fstatat(folder, REEVE_LINK_MODEL, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        status.st_size > REEVE_MODEL_SIZE_MAX || !become_owner(state_folder)) {
        return false;
    }
    int file = openat(folder, REEVE_LINK_MODEL, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    size_t size = (size_t)status.st_size;
    char *bytes = reeve_allocate(size);
    reeve_model model;
    bool amended = file >= 0 && read(file, bytes, size) == status.st_size &&
                   reeve_model_open((reeve_span){bytes, size}, &model) &&
                   write_amended(folder, model,
                                 &(reeve_account){.user = status.st_uid, .group = status.st_gid},
                                 db, before, order);
    reeve_descriptor_close(&file);
    free(bytes);
    return amended;
}

bool reeve_amend_model(reeve_db *db, const char *state_folder, const reeve_merged_rules *before,
                       const reeve_order *order)
{
    /* The model does not say what the config's mode was. */
    if (order->kind == REEVE_ORDER_MODE && strcmp(order->subject, "default") == 0) {
        return false;
    }
    /* The store's lock keeps other commands, and a starting daemon, from publishing too. */
    reeve_db_begin(db, REEVE_DB_QUICK);
    int folder = reeve_state_open_link(db);
    bool amended = folder >= 0 && amend_in(folder, db, state_folder, before, order);
    reeve_descriptor_close(&folder);
    reeve_error ignored;
    return reeve_db_finish(db, &ignored) && amended;
}
