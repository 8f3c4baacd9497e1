/* The agent's main loop: keeps the link up, takes tasks, and delivers their records. */
#pragma once

#include "link/key.h"
#include "system/stop.h"

typedef struct {
    const char *state_dir; /* absolute */
    KeyPair keys;
    GStrv endpoints;
    Key coordinator_key;
    GStrv pass_env;    /* variables that jobs may inherit; may be NULL */
    GStrv labels;      /* for the CPU; may be NULL */
    char *policy_file; /* the sandbox's; may be NULL */
    gboolean one_shot;
    double idle_exit_s; /* 0 for never */
    double drain_s, probe_timeout_s;
    double min_free_mib, keep_sources_mib; /* for disk_watch() */
} AgentOptions;

/* Serves until `stop` is requested. Once `drain` is, which may be NULL, it takes no new work, and
 * returns when its tasks are delivered. */
bool agent_serve(const AgentOptions *options, const Stop *stop, const Stop *drain, GError **error);
