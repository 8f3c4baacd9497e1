#include "agent/devices/inventory.h"

#include <fcntl.h>
#include <unistd.h>

#include "agent/devices/vendor.h"
#include "core/protocol/device.h"
#include "system/files.h"
#include "system/process.h"

#define PROBE_TIMEOUT_S 30

static json_t *ask(const Vendor *vendor, GError **error)
{
    ProcessSpec spec = {.argv = (const char *[]){"/proc/self/exe", "probe", vendor->name, NULL}};
    g_autofree char *what = g_strdup_printf("The search for %s devices", vendor->name);
    g_autofree char *output = process_run(&spec, what, PROBE_TIMEOUT_S, error);

    if (!output)
        return NULL;
    g_autoptr(json_t) devices = json_loads(output, 0, NULL);
    if (!devices_are_valid(devices))
        return bf_fail_null(error, BF_ERROR_SYSTEM, "%s gave no list", what);
    return g_steal_pointer(&devices);
}

json_t *inventory_take(void)
{
    json_t *all = json_array(), *warnings = json_array();

    for (size_t i = 0; vendors[i]; i++) {
        if (vendors[i]->is_off && vendors[i]->is_off())
            continue;
        g_autoptr(GError) error = NULL;
        g_autoptr(json_t) devices = ask(vendors[i], &error);

        if (devices)
            json_array_extend(all, devices);
        else
            json_array_append_new(warnings, json_string(error->message));
    }
    return json_pack("{so so}", "devices", all, "warnings", warnings);
}

ExitStatus inventory_probe(const Subcommand *self, int argc, char **argv, GError **error)
{
    g_auto(GStrv) arguments = options_parse(self, (GOptionEntry[]){{0}}, argc, argv, 1, 1, error);
    g_autoptr(json_t) devices = json_array();

    const Vendor *vendor = arguments ? vendor_find(arguments[0]) : NULL;
    if (!vendor)
        return EXIT_USAGE;
    /* Vendors' libraries print to standard output. */
    g_auto(Fd) answer = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (!vendor->list(devices, error))
        return EXIT_UNMEASURED;
    json_each (device, devices)
        device_complete(device);
    return json_dumpfd(devices, answer, 0) == 0 ? EXIT_PASS : EXIT_UNMEASURED;
}
