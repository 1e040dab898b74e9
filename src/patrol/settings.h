/* The `component` and `command` sections of the config. */
#pragma once

#include "config/setting.h"

typedef REEVE_LIST(uint64_t) reeve_exit_codes;

typedef struct reeve_config_command {
    reeve_config_head head;
    reeve_texts run;
    const char *convention;
    reeve_exit_codes clean, finding;
} reeve_config_command;

typedef struct reeve_config_component {
    reeve_config_head head;
    const char *path; /* may hold wildcards */
    const char *user;
    double cost;
    const char *shared;
    reeve_texts sites;
    uint64_t timeout, repair_timeout; /* milliseconds */
    reeve_texts repair;

    bool files;
    reeve_texts ignore, checksums;

    reeve_texts pages, trusted_hosts;
    reeve_endpoint page_address; /* port 0 to ask DNS */
    const char *links;

    reeve_texts commands;
} reeve_config_component;

extern const reeve_section reeve_section_component, reeve_section_command;
extern const reeve_value_type reeve_value_scheduler; /* const char * */

/* Judges what spans sections, and reads the checksum files once to report their faults early. */
bool reeve_patrol_check_config(const reeve_config *config, reeve_error *error);

/* NULL if there is no section of that title. */
const reeve_config_command *reeve_config_find_command(const reeve_config *config, const char *name);

bool reeve_exit_codes_hold(const reeve_exit_codes *codes, uint64_t status);
