/* Finds the rule for an address among any number of network rules, with one binary search. */
#pragma once

#include "filter/rules.h"

/* One for each rule, in the rules' order. They are small, so that a search loads little. */
typedef struct {
    uint64_t high, low; /* the halves of its first address */
    uint32_t bits;
    uint32_t enclosing; /* 1 + the place of the last rule for the next wider network; 0 for none */
} reeve_network_key;

/* Sorts the rules, and fills their keys. */
void reeve_networks_index(reeve_network_rule *rules, size_t count, reeve_network_key *keys);

/* Whether a search by these keys is safe. */
bool reeve_networks_are_sound(const reeve_rules *rules, const reeve_network_key *keys);

/* The strongest rule in force for the address, or NULL. */
const reeve_network_rule *reeve_networks_find(const reeve_rules *rules,
                                              const reeve_network_key *keys, const char *site,
                                              const reeve_address *address, reeve_time now);
