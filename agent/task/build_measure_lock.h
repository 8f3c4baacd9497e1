/* Keeps an agent's builds and measurements apart. Any number of one kind run at once, and none of
 * the other. Whoever has to wait holds back later comers, so neither kind starves. */
#pragma once

#include "agent/task/task.h"
#include "system/lock.h"

typedef enum { LOCK_FOR_BUILD, LOCK_FOR_MEASURING } Turn;

/* Waits for a turn, which lasts until `*lock` is released. That stays NULL where no turns are
 * taken. The holder must not wait for a build or a device. */
bool build_measure_lock_take(const Task *task, Turn turn, Lock **lock, GError **error);
