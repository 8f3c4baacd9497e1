/* Keeps the host's faults from being taken for the code's. Once a task's device or the disk has
 * failed, no further round is kept, and whatever the runner says becomes the farm's failure. */
#pragma once

#include "agent/daemon/context.h"

typedef struct Oversight Oversight;

/* The arguments are borrowed. */
Oversight *oversight_new(const Workplace *place, const Stop *stop);
void oversight_free(Oversight *oversight);

/* Starts to watch the devices that the task will measure on. */
void oversight_watch(Oversight *oversight, const json_t *devices);

/* Looks through a log, a round or the like for complaints about the disk. */
void oversight_read(Oversight *oversight, const json_t *record);

/* False if the host has failed the task. A faulty device is quarantined. */
bool oversight_check(Oversight *oversight, GError **error);

/* Checks for the last time, and corrects the result's "failure". */
void oversight_review(Oversight *oversight, json_t *result);
