/* The page of the farm: its queue, its agents and their devices. */
#include <math.h>

#include "core/page/frame.h"
#include "core/page/lists.h"
#include "core/page/parts.h"
#include "core/protocol/device.h"

static void put_run_link(Page *page, const json_t *item)
{
    const char *run = html_member(page, item, "run");
    part_link(page, part_path(page, "runs", run), html_format(page, "Run %s", run));
}

static void put_device(Page *page, const json_t *device)
{
    const json_t *quarantine = json_object_get(device, "quarantined");
    const char *driver = json_text(device, "driver");

    html_put(page, "<div>%.100s<p>", json_text(device, "name"));
    if (json_number_or(device, "memory_bytes", 0) > 0)
        html_put(page, "%.0f GiB ", json_number_or(device, "memory_bytes", 0) / (1 << 30));
    html_put(page, "%s%.40s", driver ? "driver " : "", driver);
    json_each (label, json_object_get(device, "labels"))
        html_put(page, " <small>%.40s</small>", json_string_value(label));
    html_put(page, "</p>");
    if (device_is_quarantined(device)) {
        html_put(page, "<p>");
        part_pill(page, "quarantined");
        html_put(page, " <code>%.100s</code>: %s ", json_text(device, "id"),
                 html_clip(page, json_text(quarantine, "reason"), SENTENCE_CHARS));
        part_time(page, json_text(quarantine, "since"));
        html_put(page, "</p>");
    }
    html_put(page, "</div>");
}

static bool takes_work(const json_t *agent)
{
    return json_flag(agent, "online") && !json_text(agent, "unavailable");
}

static void put_health(Page *page, const json_t *agent)
{
    const char *unavailable = json_text(agent, "unavailable");
    double silent_s = json_number_or(agent, "silent_s", NAN);

    if (json_flag(agent, "pool")) {
        part_pill(page, "Slurm pool");
    } else if (unavailable) {
        part_pill(page, "unavailable");
        html_put(page, "<p>%s</p>", html_clip(page, unavailable, SENTENCE_CHARS));
    } else if (json_flag(agent, "online")) {
        part_pill(page, "online");
    } else {
        part_pill(page, "offline");
        html_put(page, isnan(silent_s) ? "<p>never seen%.0s</p>" : "<p>silent for %s</p>",
                 html_duration(page, silent_s));
    }
}

static void put_agent(Page *page, const json_t *agent)
{
    size_t failures = json_array_size(json_object_get(agent, "failures"));

    html_put(page, "<tr><td><b>%.60s</b><p>%.60s %.20s</p></td><td>", json_text(agent, "name"),
             json_text(agent, "host"), json_text(agent, "release"));
    put_health(page, agent);
    if (failures)
        html_put(page, "<p><a href=\"#failures\">%s</a></p>",
                 html_count(page, failures, "recent failure"));
    html_put(page, "</td><td class=\"text\">");
    json_each (device, json_object_get(agent, "devices"))
        put_device(page, device);
    if (json_is_false(json_object_get(agent, "sandbox")))
        html_put(
            page,
            "<p><span class=\"pill v-open\">no sandbox</span> It refuses untrusted work: %s</p>",
            html_clip(page, json_text_or(agent, "sandbox_reason", "it gave no reason"),
                      SENTENCE_CHARS));
    html_put(page, "</td><td class=\"text\">");
    json_each (task, json_object_get(agent, "tasks")) {
        put_run_link(page, task);
        html_put(page, " %.100s on %.40s<p>%.200s</p>", json_text(task, "job"),
                 json_text_or(task, "target", "any"), json_text(task, "progress"));
    }
    html_put(page, "%s</td></tr>\n",
             takes_work(agent) && !json_array_size(json_object_get(agent, "tasks")) ? "idle" : "");
}

static void put_failures(Page *page, const json_t *agents)
{
    part_section(page, "failures", "Recent failures of the farm", NULL);
    part_table(page, NULL, "sort stack", "Run|Agent|When|Why");
    json_each (agent, agents) {
        json_each (failure, json_object_get(agent, "failures")) {
            html_put(page, "<tr><td>");
            put_run_link(page, failure);
            html_put(page, "</td><td>%.60s</td><td>", json_text(agent, "name"));
            part_time(page, json_text(failure, "at"));
            html_put(page, "</td><td class=\"text\">%s</td></tr>\n",
                     html_clip(page, json_text(failure, "message"), SENTENCE_CHARS));
        }
    }
    part_table_end(page);
    html_put(page, "</section>\n");
}

char *page_farm(const Site *site, const json_t *farm)
{
    const json_t *agents = json_object_get(farm, "agents");
    Page *page = frame_begin(site, FRAME_STILL, "Farm");
    size_t hosts = 0, online = 0, devices = 0, quarantined = 0, failures = 0;

    json_each (agent, agents) {
        hosts += !json_flag(agent, "pool");
        online += takes_work(agent);
        json_each (device, json_object_get(agent, "devices")) {
            quarantined += device_is_quarantined(device);
            devices += takes_work(agent) && !device_is_quarantined(device);
        }
        failures += json_array_size(json_object_get(agent, "failures"));
    }
    html_put(page, "<h1>Farm</h1><p class=\"lead\">%zu of %s online, with %s", online,
             html_count(page, hosts, "agent"), html_count(page, devices, "device"));
    if (quarantined)
        html_put(page, " in working order. <b>%s quarantined</b>",
                 html_count(page, quarantined, "device"));
    html_put(page, ".</p>\n");
    part_section(page, "waits", "Queue", NULL);
    list_queue(page, json_object_get(farm, "queue"));
    html_put(page, "</section>\n");
    part_section(page, "machines", "Agents",
                 json_array_size(agents) ? NULL : "None has been added.");
    part_table(page, "agents", "sort stack", "Agent|Health|Devices|Doing");
    json_each (agent, agents)
        put_agent(page, agent);
    part_table_end(page);
    html_put(page, "</section>\n");
    if (failures)
        put_failures(page, agents);
    return frame_end(page);
}
