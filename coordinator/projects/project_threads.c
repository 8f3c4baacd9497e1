#include "coordinator/projects/project_threads.h"

#include <poll.h>

#include "coordinator/projects/alert_webhook.h"
#include "coordinator/projects/bisector.h"
#include "coordinator/projects/nightly.h"
#include "coordinator/projects/pulls/pulls.h"
#include "coordinator/store/projects/projects.h"
#include "system/daemon.h"

enum { WAKE_MS = 250, TICK_S = 1 };

struct Staff {
    GPtrArray *stewards, *threads;
};

/* Duties keep their own failures. An error here is the database's. */
static bool do_duties(const Steward *steward, GError **error)
{
    const Project *project = steward->project;

    if (!project)
        return bisector_tend(steward, error);
    return (!steward->forge || pulls_tend(steward, error)) &&
           (!project->nightly || nights_tend(steward, error)) && notices_send(steward, error);
}

static void *work(void *data)
{
    const Steward *steward = data;
    const char *post = steward->project ? steward->project->name : "";
    g_autofree char *last_error = NULL;
    double due_s = 0;

    db_listen(steward->db);
    while (!stop_requested(steward->farm->stop)) {
        g_autoptr(GError) error = NULL;
        bool held = false;

        if (!db_notified(steward->db) && clock_now_s() < due_s) {
            poll(&(struct pollfd){db_socket(steward->db), POLLIN, 0}, 1, WAKE_MS);
            continue;
        }
        if (store_take_post(steward->db, post, &held, &error) && held) {
            do_duties(steward, &error);
            store_leave_post(steward->db, post, NULL);
        }
        if (error)
            daemon_log_change(&last_error, error->message);
        due_s = clock_now_s() + TICK_S;
    }
    return NULL;
}

static void steward_free(void *data)
{
    Steward *steward = data;

    forge_free(steward->forge);
    db_release(steward->db);
    g_free(steward);
}

static bool hire(GPtrArray *stewards, const Farm *farm, const Project *project, GError **error)
{
    Steward *steward = g_new(Steward, 1);

    *steward = (Steward){farm, db_new(farm->conninfo), project, NULL};
    g_ptr_array_add(stewards, steward);
    if (project && project->webhooks) {
        steward->forge = project_open_forge(project, farm->stop, error);
        if (!steward->forge)
            return false;
    }
    return !project || store_put_project(steward->db, project->name, error);
}

Staff *staff_start(const Farm *farm, GError **error)
{
    g_autoptr(GPtrArray) stewards = g_ptr_array_new_with_free_func(steward_free);
    const GPtrArray *projects = farm->config->projects;

    for (guint i = 0; i <= projects->len; i++) {
        if (!hire(stewards, farm, i < projects->len ? projects->pdata[i] : NULL, error))
            return NULL;
    }
    Staff *staff = g_new(Staff, 1);
    *staff = (Staff){g_steal_pointer(&stewards), g_ptr_array_new()};
    for (guint i = 0; i < staff->stewards->len; i++)
        g_ptr_array_add(staff->threads, g_thread_new("steward", work, staff->stewards->pdata[i]));
    return staff;
}

void staff_join(Staff *staff)
{
    for (guint i = 0; i < staff->threads->len; i++)
        g_thread_join(staff->threads->pdata[i]);
    g_ptr_array_unref(staff->threads);
    g_ptr_array_unref(staff->stewards);
    g_free(staff);
}
