/* What an agent's operator allows jobs. docs/sandbox.md describes every key. */
#pragma once

#include <sys/types.h>

#include "core/base/json.h"

typedef enum { POLICY_REQUIRED, POLICY_AUTO, POLICY_OFF } PolicyMode;

typedef struct {
    json_t *doc;
    PolicyMode mode;
    uid_t uid; /* of jobs, where the agent is root */
    gid_t gid;
    gint64 memory_mib, processes, disk_mib, output_mib;
} Policy;

/* With a NULL `file`, the defaults. */
Policy *policy_load(const char *file, GError **error);
void policy_free(Policy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Policy, policy_free)

/* The first of "projects" whose "repository" matches, or NULL. */
const json_t *policy_grants(const Policy *policy, const char *repository);

/* Fails unless `grants` covers the "network", "mounts" and "image" of the job's document. */
bool policy_admit(const Policy *policy, const json_t *grants, const json_t *job, GError **error);

/* Reads the value of a secret. Errors never hold it. */
char *policy_secret(const json_t *grants, const char *name, GError **error);
