#include "filter/networks.h"

#include <endian.h>
#include <stdlib.h>

enum {
    HALF_BITS = 64,
    ADDRESS_BITS = 2 * HALF_BITS
};

static reeve_network_key key_of(const reeve_address *address, unsigned bits)
{
    uint64_t halves[2];
    memcpy(halves, address->bytes, sizeof halves);
    return (reeve_network_key){.high = be64toh(halves[0]), .low = be64toh(halves[1]), .bits = bits};
}

static bool agree_in(uint64_t a, uint64_t b, unsigned leading_bits)
{
    return leading_bits == 0 || (a ^ b) >> (HALF_BITS - leading_bits) == 0;
}

static bool contains(const reeve_network_key *network, const reeve_network_key *start)
{
    return network->bits <= HALF_BITS
               ? agree_in(network->high, start->high, network->bits)
               : network->high == start->high &&
                     agree_in(network->low, start->low, network->bits - HALF_BITS);
}

/* By first address, and then the wider first. */
static int compare_rules(const void *a, const void *b)
{
    return memcmp(&((const reeve_network_rule *)a)->network,
                  &((const reeve_network_rule *)b)->network, sizeof(reeve_network));
}

void reeve_networks_index(reeve_network_rule *rules, size_t count, reeve_network_key *keys)
{
    qsort(rules, count, sizeof *rules, compare_rules);
    for (uint32_t i = 0; i < count; i++) {
        keys[i] = key_of(&rules[i].network.address, rules[i].network.bits);
        uint32_t outer = i;
        while (outer > 0 &&
               !(keys[outer - 1].bits < keys[i].bits && contains(&keys[outer - 1], &keys[i]))) {
            outer = keys[outer - 1].enclosing;
        }
        keys[i].enclosing = outer;
    }
}

bool reeve_networks_are_sound(const reeve_rules *rules, const reeve_network_key *keys)
{
    for (size_t i = 0; i < rules->network_count; i++) {
        if (!REEVE_TEXT_IS_CLOSED(rules->networks[i].site) ||
            rules->networks[i].network.bits > ADDRESS_BITS || keys[i].bits > ADDRESS_BITS ||
            keys[i].enclosing > i) {
            return false;
        }
    }
    return true;
}

/* How many of the networks begin at or before `sought`. */
static size_t count_begun(const reeve_network_key *keys, size_t count,
                          const reeve_network_key *sought)
{
    size_t begun = 0;
    while (count > 0) {
        const reeve_network_key *middle = &keys[begun + count / 2];
        bool has_begun =
            middle->high != sought->high ? middle->high < sought->high : middle->low <= sought->low;
        begun += has_begun ? count / 2 + 1 : 0;
        count = has_begun ? count - count / 2 - 1 : count / 2;
    }
    return begun;
}

static int precedence(const reeve_network_rule *rule)
{
    return (rule->effect != REEVE_NETWORK_CRAWLER) * 512 + rule->network.bits * 2 +
           (rule->site[0] != '\0');
}

/* A network that holds the address is the last one begun, or else encloses that one. */
const reeve_network_rule *reeve_networks_find(const reeve_rules *rules,
                                              const reeve_network_key *keys, const char *site,
                                              const reeve_address *address, reeve_time now)
{
    const reeve_network_key sought = key_of(address, ADDRESS_BITS);
    const reeve_network_rule *best = NULL;
    for (size_t end = count_begun(keys, rules->network_count, &sought); end > 0;
         end = keys[end - 1].enclosing) {
        if (!contains(&keys[end - 1], &sought)) {
            continue;
        }
        const reeve_network_rule *last = &rules->networks[end - 1];
        for (size_t i = end; i-- > 0 && compare_rules(&rules->networks[i], last) == 0;) {
            const reeve_network_rule *rule = &rules->networks[i];
            if (reeve_rule_is_in_force(rule->site, rule->expires, site, now) &&
                (!best || precedence(rule) >= precedence(best))) {
                best = rule;
            }
        }
    }
    return best;
}
