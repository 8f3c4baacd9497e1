/* The CPU, which every host has. */
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "agent/devices/vendor.h"

static char *processor_name(void)
{
    g_autofree char *info = NULL;
    const char *at = NULL;

    if (g_file_get_contents("/proc/cpuinfo", &info, NULL, NULL))
        at = strstr(info, "model name");
    at = at ? strchr(at, ':') : NULL;
    return at ? g_strstrip(g_strndup(at + 1, strcspn(at + 1, "\n"))) : g_strdup("");
}

static bool list(json_t *devices, G_GNUC_UNUSED GError **error)
{
    g_autofree char *processor = processor_name();
    /* So that no report can be mistaken for a GPU's. */
    g_autofree char *name = g_strconcat(strstr(processor, "CPU") ? "" : "CPU ", processor, NULL);
    struct utsname system;

    uname(&system);
    json_t *device = json_pack("{ss ss ss ss sI}", "id", "cpu", "vendor", "host", "kind", "cpu",
                               "arch", system.machine, "memory_bytes",
                               (json_int_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    json_put_text(device, "name", g_strchomp(name));
    json_array_append_new(devices, device);
    return true;
}

const Vendor vendor_host = {.name = "host", .list = list};
