#include "agent/task/build_measure_lock.h"

#include <math.h>

bool build_measure_lock_take(const Task *task, Turn turn, Lock **lock, GError **error)
{
    static const char *const names[] = {
        [LOCK_FOR_BUILD] = "builds", [LOCK_FOR_MEASURING] = "measurements"};
    const char *others = names[turn == LOCK_FOR_BUILD ? LOCK_FOR_MEASURING : LOCK_FOR_BUILD];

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
