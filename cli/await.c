#include "cli/await.h"

#include <stdio.h>

#include "cli/progress.h"
#include "system/stop.h"

enum { FIRST_POLL_MS = 50, LAST_POLL_MS = 1000 };

/* Runs survive a restart of the coordinator, so waiting for one should too. */
#define OUTAGE_S 120

static void show_progress(const json_t *report)
{
    const json_t *tasks = json_object_get(report, "tasks"), *shown = NULL;

    json_each (task, tasks) {
        json_each (note, json_object_get(task, "notes")) {
            if (json_is_string(note))
                progress_note_once(json_text(task, "target"), json_string_value(note));
        }
        if (!json_text_is(task, "state", "done") && !json_text_is(shown, "state", "active"))
            shown = task;
    }
    const char *target = json_text_or(shown, "target", "any");
    if (json_text_is(shown, "state", "active"))
        progress_show("[%s on %s] %s", target, json_text_or(shown, "agent", "?"),
                      json_text_or(shown, "progress", "starting"));
    else if (shown)
        progress_show("[%s] waiting for an agent", target);
}

json_t *await_done(Client *client, const char *path, void (*show)(const json_t *reply),
                   GError **error)
{
    double heard_at_s = 0;

    for (int pause_ms = FIRST_POLL_MS;; pause_ms = MIN(pause_ms + pause_ms / 8, LAST_POLL_MS)) {
        g_autoptr(GError) why = NULL;
        g_autoptr(json_t) reply = client_get(client, path, &why);

        if (json_text_is(reply, "state", "done")) {
            progress_clear();
            return g_steal_pointer(&reply);
        }
        if (reply) {
            heard_at_s = clock_now_s();
            show(reply);
        } else if (bf_error_is(why, BF_ERROR_SYSTEM) && heard_at_s > 0 &&
                   clock_now_s() - heard_at_s < OUTAGE_S) {
            progress_show("still trying; %s", why->message);
        } else {
            progress_clear();
            g_propagate_error(error, g_steal_pointer(&why));
            return NULL;
        }
        g_usleep((gulong)pause_ms * 1000);
    }
}

/* A page without its logs is better than none. */
static json_t *fetch_logs(Client *client, const char *id)
{
    g_autofree char *path = client_path("runs", id, "/logs");
    g_autoptr(GError) why = NULL;
    json_t *reply = client_get(client, path, &why);

    if (!reply)
        progress_note("the page has no logs: %s", why->message);
    return reply;
}

ExitStatus await_run(Client *client, const char *id, bool wait, const Output *output,
                     GError **error)
{
    g_autofree char *path = client_path("runs", id, "");
    g_autoptr(json_t) report =
        wait ? await_done(client, path, show_progress, error) : client_get(client, path, error);

    if (!report)
        return EXIT_UNMEASURED;
    g_autoptr(json_t) logs = output->format == FORMAT_HTML ? fetch_logs(client, id) : NULL;
    return output_run(output, report, json_object_get(logs, "logs"));
}

ExitStatus await_new_run(Client *client, const json_t *queued, bool wait, const Output *output,
                         GError **error)
{
    const char *id = json_text_or(queued, "run", "");

    progress_note("run %s: %s/runs/%s", id, client_url(client), id);
    if (wait)
        return await_run(client, id, true, output, error);
    if (output->json)
        output_report(output, queued);
    else
        puts(id);
    return EXIT_PASS;
}
