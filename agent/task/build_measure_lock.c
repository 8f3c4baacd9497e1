#include "agent/task/build_measure_lock.h"

#include <math.h>

bool turns_take(const Task *task, Turn turn, Lock **lock, GError **error)
{
    static const char *const names[] = {[TURN_BUILD] = "builds", [TURN_MEASURE] = "measurements"};
    const char *others = names[turn == TURN_BUILD ? TURN_MEASURE : TURN_BUILD];

    if (!task->sandbox || json_flag(task->sandbox->policy->doc, "overlap_builds"))
        return true;
    g_autofree char *file = g_build_filename(task->cache_dir, "locks", NULL);
    g_autoptr(Lock) door = lock_take(file, "turns", LOCK_EXCLUSIVE, INFINITY, task->stop, error);
    if (!door)
        return false;

    g_autoptr(Lock) gone = lock_take(file, others, LOCK_EXCLUSIVE, 0, task->stop, NULL);
    if (!gone) {
        task_progress(task, "waiting for other tasks' %s", others);
        gone = lock_take(file, others, LOCK_EXCLUSIVE, INFINITY, task->stop, error);
    }
    *lock = gone ? lock_take(file, names[turn], LOCK_SHARED, INFINITY, task->stop, error) : NULL;
    return *lock != NULL;
}
