#include "core/project/farm_problems.h"

#include "core/base/text.h"
#include "core/project/alert.h"
#include "core/protocol/device.h"

enum { TITLE_CHARS = 500 };

/* Takes `cause` and `title`. */
static void add(json_t *problems, const char *kind, char *cause, char *title)
{
    json_t *alert = alert_new(kind);
    g_autofree char *line = text_clip(title, TITLE_CHARS);

    json_put_text(alert, "title", line);
    json_object_set_new(problems, cause, alert);
    g_free(cause);
    g_free(title);
}

static void find_quarantines(json_t *problems, const json_t *agent)
{
    const char *name = json_text_or(agent, "name", "");

    json_each (device, json_object_get(agent, "devices")) {
        const json_t *quarantine = json_object_get(device, "quarantined");
        const char *id = json_text_or(device, "id", "");

        if (json_is_object(quarantine))
            add(problems, "device", g_strdup_printf("device %s %s", name, id),
                g_strdup_printf("%s %s on %s is quarantined: %s.", json_text_or(device, "name", ""),
                                id, name,
                                json_text_or(quarantine, "reason", "no reason was given")));
    }
}

/* A queue behind agents that are at work is long, and not stalled. */
static void find_stall(json_t *problems, const json_t *agents, const json_t *wait)
{
    int count = (int)json_integer_or(wait, "devices", 1);
    const char *target = json_text(wait, "target"), *idle = NULL, *reason = NULL;

    json_each (agent, agents) {
        g_autoptr(json_t) fit =
            devices_choose(json_object_get(agent, "devices"), target, count, NULL, 0);
        if (!fit || !json_flag(agent, "online"))
            continue;
        if (json_flag(agent, "busy"))
            return;
        idle = json_text(agent, "name");
        reason = json_text_or(agent, "unavailable", "it gives no reason");
    }
    g_autofree char *need = devices_describe_need(target, count);
    g_autofree char *why =
        idle ? g_strdup_printf("%s has one, but takes none of them (%s)", idle, reason)
             : g_strdup("no agent that is online has one in working order");
    add(problems, "queue", g_strconcat("queue ", need, NULL),
        g_strdup_printf("Tasks have waited %.0f s for a %s: %s.", json_number_or(wait, "wait_s", 0),
                        need, why));
}

json_t *farm_problems_find(const json_t *agents, const json_t *waits)
{
    json_t *problems = json_object();

    json_each (agent, agents)
        find_quarantines(problems, agent);
    json_each (wait, waits)
        find_stall(problems, agents, wait);
    return problems;
}
