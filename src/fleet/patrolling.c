/*
 * Carries the patrols' shares between the nodes. A node's list of components can be long and seldom
 * changes, so its description holds only the digest under which the list is kept.
 */
#include "fleet/state.h"
#include "store/state.h"
#include "system/json.h"

#define LIST REEVE_REDIS_KEY("components:")
#define LIST_LIFETIME_MS "10000"

void reeve_patrolling_load(reeve_fleet *fleet)
{
    reeve_error error;
    if (!reeve_state_key(fleet->host.home->db, "seat", &fleet->seat, sizeof fleet->seat, &error)) {
        reeve_troubles_note(fleet->host.troubles, REEVE_TROUBLE_STORE, false, &error);
    }
    fleet->lists = json_object();
}

static void put_list(reeve_fleet *fleet)
{
    reeve_patrol_list list = reeve_patrol_get_list(fleet->host.patrol);
    reeve_redis_ask(&fleet->redis, NULL, "SET " LIST "%s %s PX " LIST_LIFETIME_MS, list.digest.text,
                    list.text);
    fleet->list_put = list.digest;
}

static void on_list_kept(const redisReply *reply, void *user)
{
    if (reply->integer == 0) {
        put_list(user);
    }
}

json_t *reeve_patrolling_describe(reeve_fleet *fleet)
{
    json_t *share = reeve_patrol_describe_share(fleet->host.patrol, fleet->id, fleet->seat);
    const char *digest = reeve_json_get_text(share, "list");
    if (share && strcmp(digest, fleet->list_put.text) != 0) {
        put_list(fleet);
    } else if (share) {
        reeve_redis_ask(&fleet->redis, on_list_kept, "PEXPIRE " LIST "%s " LIST_LIFETIME_MS,
                        digest);
    }
    return share;
}

/*
 * Only notes the lists that are still to be fetched, if there are any. Without `missing`, a node
 * whose list is not here counts as having no component.
 */
static void tell_patrol(reeve_fleet *fleet, json_t *missing)
{
    json_t *shares = json_array();
    json_t *lists = json_object();
    size_t index;
    const json_t *node;
    json_array_foreach (fleet->nodes, index, node) {
        json_t *share = json_object_get(node, "patrol");
        const char *digest = reeve_json_get_text(share, "list");
        if (digest[0] && !reeve_node_is_this(fleet, node)) {
            json_array_append(shares, share);
            if (json_object_set(lists, digest, json_object_get(fleet->lists, digest)) != 0) {
                json_object_set_new(missing, digest, json_true());
            }
        }
    }
    json_decref(fleet->lists);
    fleet->lists = lists;
    if (json_object_size(missing) == 0) {
        reeve_patrol_meet_peers(fleet->host.patrol, shares, lists, fleet->stream.clock_lead);
    }
    json_decref(shares);
}

static void on_list(const redisReply *reply, void *user)
{
    reeve_fleet *fleet = user;
    reeve_span list = reeve_reply_bytes(reply);
    json_object_set_new(fleet->lists, reeve_digest_of(list).text,
                        json_stringn(list.data, list.length));
    if (fleet->redis.unanswered == 0) {
        tell_patrol(fleet, NULL);
    }
}

void reeve_patrolling_meet(reeve_fleet *fleet)
{
    json_t *missing = json_object();
    tell_patrol(fleet, missing);
    for (void *each = json_object_iter(missing); each;
         each = json_object_iter_next(missing, each)) {
        reeve_redis_ask(&fleet->redis, on_list, "GET " LIST "%s", json_object_iter_key(each));
    }
    json_decref(missing);
}
