/* Looks after the farm itself: its alerts, and the removal of old data. With several coordinators,
 * one at a time does what concerns the database. */
#pragma once

/* A thread, given the Farm, that lasts until it stops. */
void *maintenance_run(void *data);
