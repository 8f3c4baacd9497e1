/* Keeps the host's faults from being taken for the code's. Once a task's device or the disk has
 * failed, no further round is kept, and whatever the runner says becomes the farm's failure. */
#pragma once

#include "agent/daemon/context.h"

typedef struct HostFaults HostFaults;

/* The arguments are borrowed. */
HostFaults *host_faults_new(const AgentContext *place, const Stop *stop);
void host_faults_free(HostFaults *faults);

/* Starts to watch the devices that the task will measure on. */
void host_faults_watch(HostFaults *faults, const json_t *devices);

/* Looks through a log, a round or the like for complaints about the disk. */
void host_faults_read(HostFaults *faults, const json_t *record);

/* False if the host has failed the task. A faulty device is quarantined. */
bool host_faults_check(HostFaults *faults, GError **error);

/* Checks for the last time, and corrects the result's "failure". */
void host_faults_review(HostFaults *faults, json_t *result);
