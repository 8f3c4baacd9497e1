/* The farm as a whole: its agents, its queue and its health. */
#include "coordinator/store/access.h"
#include "coordinator/store/queue.h"
#include "coordinator/web/routes.h"
#include "coordinator/web/site.h"
#include "core/protocol/device.h"

enum { ONLINE_S = 5 };

static json_t *describe_agent(const json_t *row)
{
    json_t *hello = json_object_get(row, "hello"), *devices = json_object_get(hello, "devices");
    bool online = json_integer_or(row, "silent_s", ONLINE_S) < ONLINE_S;

    return json_pack(
        "{sO* sO* sO sb sb ss* sO sO? sO? sO? so}", "sandbox", json_object_get(hello, "sandbox"),
        "sandbox_reason", json_object_get(hello, "sandbox_reason"), "name",
        json_object_get(row, "name"), "pool", json_flag(row, "pool"), "online", online,
        "unavailable", online ? json_text(row, "unavailable") : NULL, "silent_s",
        json_object_get(row, "silent_s"), "host", json_object_get(hello, "host"), "pid",
        json_object_get(hello, "pid"), "release", json_object_get(hello, "release"), "devices",
        devices ? json_incref(devices) : json_array());
}

static json_t *list_agents(Db *db, GError **error)
{
    g_autoptr(json_t) rows = store_agents(db, error);
    json_t *agents = rows ? json_array() : NULL;

    json_each (row, rows)
        json_array_append_new(agents, describe_agent(row));
    return agents;
}

bool api_get_agents(const Request *request, Response *response, GError **error)
{
    g_autoptr(Db) db = db_pool_take(request->farm->pool);
    json_t *agents = list_agents(db, error);

    return agents && http_reply(response, OK, json_pack("{so}", "agents", agents));
}

static bool can_offer(const json_t *devices, const char *target, int count)
{
    g_autoptr(json_t) fit = devices_choose(devices, target, count, NULL, 0);
    return fit != NULL;
}

static gint64 count_devices(const json_t *agents, const char *target)
{
    gint64 count = 0;

    json_each (agent, agents) {
        const json_t *devices = json_object_get(agent, "devices");
        bool takes_work = json_flag(agent, "online") && !json_text(agent, "unavailable");
        int most = takes_work ? (int)json_array_size(devices) : 0;
        while (most > 0 && !can_offer(devices, target, most))
            most--;
        count += most;
    }
    return count;
}

static json_t *describe_queue(Db *db, const json_t *agents, GError **error)
{
    json_t *queue = store_queue(db, error);

    json_each (line, queue)
        json_put_integer(line, "devices", count_devices(agents, json_text(line, "target")));
    return queue;
}

json_t *api_describe_queue(Db *db, GError **error)
{
    g_autoptr(json_t) agents = list_agents(db, error);
    return agents ? describe_queue(db, agents, error) : NULL;
}

static json_t *describe_farm(const Request *request, GError **error)
{
    g_autoptr(Db) db = db_pool_take(request->farm->pool);
    g_autoptr(json_t) agents = list_agents(db, error);
    g_autoptr(json_t) work = agents ? store_agents_work(db, error) : NULL;
    json_t *queue = work ? describe_queue(db, agents, error) : NULL;

    json_each (agent, agents)
        json_object_update(agent, json_object_get(work, json_text(agent, "name")));
    return queue ? json_pack("{sO so}", "agents", agents, "queue", queue) : NULL;
}

bool api_get_farm(const Request *request, Response *response, GError **error)
{
    return http_reply(response, OK, describe_farm(request, error));
}

bool site_get_farm(const Request *request, Response *response, GError **error)
{
    return site_show(request, response, page_farm, describe_farm(request, error));
}

bool api_get_life(G_GNUC_UNUSED const Request *request, Response *response,
                  G_GNUC_UNUSED GError **error)
{
    return http_reply(response, OK, json_pack("{ss}", "release", BENCHFARM_VERSION));
}

bool api_get_health(const Request *request, Response *response, GError **error)
{
    g_autoptr(Db) db = db_pool_take(request->farm->pool);

    if (!db_script(db, "SELECT 1", NULL))
        return http_refuse(response, UNAVAILABLE, "the database cannot be reached");
    return api_get_life(request, response, error);
}
