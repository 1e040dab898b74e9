/*
 * Tells whether a component is one and the same on two nodes of a fleet. Equal names and paths
 * prove nothing, since two disks can differ.
 */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "patrol/component.h"

/* From where a node looks at its components. */
typedef struct {
    const char *machine; /* the same for all processes under one running kernel */
    const char *network; /* and of those, for all that have one loopback interface */
    const char *root;    /* or one tree of mounts */
    json_t *shares;      /* from the device number of a network file system to its source */
} reeve_vantage;

/* Reads the format of /proc/self/mountinfo. `mounts` may be NULL. */
json_t *reeve_shares_read(FILE *mounts);

/* This process's. The caller releases `shares`. */
reeve_vantage reeve_vantage_find(reeve_pool *pool);

/* Equal on the nodes for which it is the same component; 0 if it is this node's alone. */
json_int_t reeve_likeness_of(const reeve_component *component, const reeve_vantage *vantage,
                             reeve_pool *pool);
