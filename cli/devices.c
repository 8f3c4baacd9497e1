/* `benchfarm devices`. */
#include "agent/devices/inventory.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "core/protocol/device.h"

static json_t *local_devices(void)
{
    g_autoptr(json_t) inventory = inventory_take();

    json_each (warning, json_object_get(inventory, "warnings"))
        progress_note("warning: %s", json_string_value(warning));
    return json_incref(json_object_get(inventory, "devices"));
}

static json_t *farm_devices(GError **error)
{
    g_autoptr(Client) client = client_from_environment(error);
    g_autoptr(json_t) reply = client ? client_get(client, "/api/v1/agents", error) : NULL;

    if (!reply)
        return NULL;
    json_t *devices = json_array();
    json_each (agent, json_object_get(reply, "agents")) {
        json_each (device, json_object_get(agent, "devices")) {
            json_put_text(device, "agent", json_text(agent, "name"));
            json_object_set_new(device, "online", json_boolean(json_flag(agent, "online")));
            json_object_set(device, "unavailable", json_object_get(agent, "unavailable"));
            json_object_set(device, "pool", json_object_get(agent, "pool"));
            json_array_append(devices, device);
        }
    }
    return devices;
}

static const char *agent_mark(const json_t *device)
{
    if (json_text(device, "unavailable"))
        return " (unavailable)";
    return json_flag(device, "online") || json_flag(device, "pool") ? "" : " (offline)";
}

static void print_table(const json_t *devices, bool with_agents)
{
    Document *document = document_new(FORMAT_TEXT);

    document_begin_table(document, with_agents ? "lllrll" : "llrll");
    if (with_agents)
        document_cell(document, "agent");
    document_cells(document,
                   (const char *[]){"device", "tier", "memory", "driver", "labels", NULL});
    json_each (device, devices) {
        g_autofree char *joined = json_join(json_object_get(device, "labels"), " ");
        double bytes = json_number_or(device, "memory_bytes", 0);

        if (with_agents)
            document_cell(document, "%s%s", json_text_or(device, "agent", ""), agent_mark(device));
        document_cell(document, "%s%s", json_text_or(device, "name", ""),
                      json_object_get(device, "quarantined") ? " (quarantined)" : "");
        document_cell(document, "%s", device_tier(device));
        if (bytes > 0)
            document_cell(document, "%.0f GiB", bytes / (1 << 30));
        else
            document_cell(document, "-");
        document_cells(document,
                       (const char *[]){json_text_or(device, "driver", "-"), joined, NULL});
    }
    document_end_table(document);
    output_document(document);
}

ExitStatus devices_command(const Subcommand *self, int argc, char **argv, GError **error)
{
    g_auto(Output) output = {0};
    gboolean farm = false;
    const GOptionEntry entries[] = {
        OPTION_FLAG("farm", &farm, "List the farm's devices instead of this machine's"),
        OUTPUT_OPTIONS(output),
        {0},
    };
    g_auto(GStrv) arguments = options_parse(self, entries, argc, argv, 0, 0, error);

    if (!arguments || !output_configure(&output, false, error))
        return EXIT_USAGE;
    g_autoptr(json_t) devices = farm ? farm_devices(error) : local_devices();
    if (!devices)
        return EXIT_UNMEASURED;
    if (output.json)
        output_json(json_pack("{sO}", "devices", devices));
    else
        print_table(devices, farm);
    return EXIT_PASS;
}
