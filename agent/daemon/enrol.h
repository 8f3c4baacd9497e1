/* Joining a farm, and remembering it in DIR/agent.json:
 *
 *   {"coordinators": [ENDPOINT], "coordinator_key": KEY} */
#pragma once

#include "core/base/json.h"
#include "link/key.h"

typedef struct {
    const char *url, *token;
    const char *name;    /* NULL for the host's */
    const char *ca_file; /* or NULL */
} Enrolment;

/* Gives the farm our public key, and saves its answer. */
bool enrol(const char *state_dir, const Key *key, const Enrolment *enrolment, GError **error);

/* What was saved; an empty object if nothing was. */
json_t *enrol_recall(const char *state_dir, GError **error);
