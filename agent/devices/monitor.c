#include "agent/devices/monitor.h"

#include "agent/devices/vendor.h"
#include "system/files.h"

#define TIMEOUT_S 30

struct Monitor {
    Worker *child; /* its lines are the worker protocol's */
    GError *trouble;
};

static void give_up(Monitor *monitor)
{
    worker_free(g_steal_pointer(&monitor->child));
}

Worker *monitor_spawn(const char *command, const json_t *devices, double timeout_s,
                      const Stop *stop, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    int far_end;

    g_strv_builder_add_many(builder, "/proc/self/exe", command,
                            json_text(json_array_get(devices, 0), "vendor"), NULL);
    json_each (device, devices)
        g_strv_builder_add(builder, json_text(device, "id"));
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(GStrv) env = vendors_pin(g_get_environ(), devices); /* it keeps off others' cards too */

    Worker *child = worker_new(timeout_s, &far_end, error);
    if (!child)
        return NULL;
    child->process = process_start(
        &(ProcessSpec){
            .argv = (const char *const *)argv, .env = env, .pass_fd = far_end, .stop = stop},
        error);
    fd_close(far_end);
    if (!child->process)
        worker_free(g_steal_pointer(&child));
    return child;
}

Monitor *monitor_start(const json_t *devices, const Stop *stop)
{
    const Vendor *vendor = vendor_find(json_text(json_array_get(devices, 0), "vendor"));

    if (!vendor || !vendor->open)
        return NULL;
    Monitor *monitor = g_new0(Monitor, 1);
    monitor->child = monitor_spawn("monitor", devices, TIMEOUT_S, stop, &monitor->trouble);
    json_decref(monitor_take(monitor)); /* who is there before we are */
    return monitor;
}

void monitor_free(Monitor *monitor)
{
    if (!monitor)
        return;
    worker_free(monitor->child);
    g_clear_error(&monitor->trouble);
    g_free(monitor);
}

void monitor_mark(Monitor *monitor, const Side *timed)
{
    if (monitor && monitor->child)
        worker_tell(monitor->child, timed ? side_name(*timed) : "neither", NULL);
}

json_t *monitor_take(Monitor *monitor)
{
    if (!monitor || !monitor->child)
        return NULL;
    g_autoptr(Line) reply = worker_ask(monitor->child, "take", NULL, &monitor->trouble);
    if (reply && line_is(reply, "ok"))
        return json_loads(json_text_or(reply->fields, "telemetry", ""), 0, NULL);

    if (reply)
        g_set_error(&monitor->trouble, BF_ERROR, BF_ERROR_SYSTEM, "%s",
                    json_text_or(reply->fields, "message", ""));
    else
        g_prefix_error(&monitor->trouble, "its process ");
    give_up(monitor);
    return NULL;
}

const char *monitor_trouble(const Monitor *monitor)
{
    return monitor && monitor->trouble ? monitor->trouble->message : NULL;
}
