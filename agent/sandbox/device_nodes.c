#include "agent/sandbox/device_nodes.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"
#include "system/files.h"
#include "system/process.h"

#define NVIDIA_CARDS "proc/driver/nvidia/gpus"
#define AMD_CARDS "sys/class/kfd/kfd/topology/nodes"
#define DRM_CARDS "sys/class/drm"

enum { MODPROBE_TIMEOUT_S = 30 };

static bool exists(const char *root, const char *path)
{
    g_autofree char *whole = g_build_filename(root, path, NULL);

    return path && g_file_test(whole, G_FILE_TEST_EXISTS);
}

/* The text starts with a line feed, so that every heading follows one. */
static char *read_card(const char *root, const char *cards, const char *card, const char *file)
{
    g_autofree char *path = g_build_filename(root, cards, card, file, NULL);
    g_autoptr(GString) text = files_read(path, 64 * 1024, NULL);

    return g_strconcat("\n", text ? text->str : "", NULL);
}

static GStrv list_cards(const char *root, const char *cards)
{
    g_autofree char *path = g_build_filename(root, cards, NULL);

    return files_list(path);
}

static guint64 number_after(const char *text, const char *heading)
{
    const char *at = strstr(text, heading);

    return at ? g_ascii_strtoull(at + strlen(heading), NULL, 10) : 0;
}

/* After a boot, CUDA's first user makes this file. In a sandbox it could not. */
static void prepare_nvidia(const char *root)
{
    ProcessSpec spec = {.argv = (const char *[]){"nvidia-modprobe", "-u", "-c", "0", NULL}};

    if (!exists(root, "/dev/nvidia-uvm"))
        g_free(process_run(&spec, spec.argv[0], MODPROBE_TIMEOUT_S, NULL));
}

static char *find_nvidia(const char *root, const json_t *device)
{
    g_auto(GStrv) cards = list_cards(root, NVIDIA_CARDS);
    g_auto(GStrv) nodes = list_cards(root, "dev");
    const char *only = NULL;
    g_autofree char *told =
        g_strdup_printf("/dev/nvidia%d", (int)json_integer_or(device, "minor", -1));

    if (exists(root, told))
        return g_steal_pointer(&told);
    for (char **card = cards; *card; card++) {
        g_autofree char *text = read_card(root, NVIDIA_CARDS, *card, "information");
        if (strstr(text, json_text(device, "id")) && strstr(text, "\nDevice Minor:"))
            return g_strdup_printf("/dev/nvidia%d", (int)number_after(text, "\nDevice Minor:"));
    }
    /* A container may have its one card and not the driver's list. */
    for (char **node = nodes; *node; node++) {
        if (!g_str_has_prefix(*node, "nvidia") || !g_ascii_isdigit((*node)[strlen("nvidia")]))
            continue;
        if (only)
            return NULL;
        only = *node;
    }
    return only ? g_strconcat("/dev/", only, NULL) : NULL;
}

static char *find_amd(const char *root, const json_t *device)
{
    g_auto(GStrv) cards = list_cards(root, AMD_CARDS);
    const char *id = json_text(device, "id");
    gint64 ordinal = 0;

    for (guint i = 0; cards[i]; i++) {
        g_autofree char *number = g_strdup_printf("%u", i);
        g_autofree char *text = read_card(root, AMD_CARDS, number, "properties");
        if (number_after(text, "\nsimd_count ") == 0)
            continue;
        if (g_str_has_prefix(id, "GPU-")
                ? number_after(text, "\nunique_id ") == g_ascii_strtoull(id + 4, NULL, 16)
                : ordinal++ == json_integer_or(device, "index", -1))
            return g_strdup_printf("/dev/dri/renderD%d",
                                   (int)number_after(text, "\ndrm_render_minor "));
    }
    return NULL;
}

/* Most of Intel's UUIDs hold the card's PCI address. Otherwise cards are in the runtime's order: by
 * address, with the integrated one, which is on bus 0, last. */
static char *find_intel(const char *root, const json_t *device)
{
    g_auto(GStrv) cards = list_cards(root, DRM_CARDS);
    g_autoptr(GPtrArray) order = g_ptr_array_new_with_free_func(g_free);
    const char *id = json_text(device, "id");
    g_autofree char *address = strlen(id) == 36 ? g_strdup_printf("%.2s%.2s:%.2s:%.2s.%c", id + 16,
                                                                  id + 14, id + 19, id + 21, id[25])
                                                : NULL;

    for (char **card = cards; *card; card++) {
        g_autofree char *text = read_card(root, DRM_CARDS, *card, "device/uevent");
        const char *slot = strstr(text, "\nPCI_SLOT_NAME=");
        if (!g_str_has_prefix(*card, "renderD") || !slot || !strstr(text, "\nPCI_ID=8086:"))
            continue;
        slot = strchr(slot, '=') + 1;
        if (address && g_str_has_prefix(slot, address))
            return g_strconcat("/dev/dri/", *card, NULL);
        g_ptr_array_add(order, g_strdup_printf("%d%.12s/dev/dri/%s",
                                               g_str_has_prefix(slot, "0000:00:"), slot, *card));
    }
    g_ptr_array_sort(order, text_compare);
    guint64 index = (guint64)json_integer_or(device, "index", -1);
    return index < order->len ? g_strdup(strchr(order->pdata[index], '/')) : NULL;
}

static const struct {
    const char *vendor;
    const char *sign; /* is there if the driver is loaded */
    const char *shared[4];
    char *(*find)(const char *root, const json_t *device);
    const char *numbering;
    void (*prepare)(const char *root);
} drivers[] = {
    {"nvidia",
     "/dev/nvidiactl",
     {"/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools"},
     find_nvidia,
     NULL,
     prepare_nvidia},
    {"amd", "/dev/kfd", {"/dev/kfd"}, find_amd, "ROCR_VISIBLE_DEVICES", NULL},
    {"intel", "/dev/dri", {NULL}, find_intel, "ZE_AFFINITY_MASK", NULL},
};

json_t *device_nodes_find(const char *root, const json_t *devices, json_t *lost)
{
    json_t *nodes = json_array();

    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        json_each (device, devices) {
            if (!json_text_is(device, "vendor", drivers[i].vendor) ||
                !exists(root, drivers[i].sign))
                continue;
            if (drivers[i].prepare)
                drivers[i].prepare(root);
            for (const char *const *node = drivers[i].shared; *node; node++) {
                if (exists(root, *node) && !json_has_text(nodes, *node))
                    json_array_append_new(nodes, json_string(*node));
            }
            g_autofree char *own = drivers[i].find(root, device);
            if (exists(root, own))
                json_array_append_new(nodes, json_string(own));
            else
                json_array_append(lost, json_object_get(device, "id"));
        }
    }
    return nodes;
}

GStrv device_nodes_renumber(GStrv env, const json_t *devices)
{
    g_autoptr(GString) numbers = g_string_new(NULL);

    json_each (device, devices)
        g_string_append_printf(numbers, "%s%zu", numbers->len ? "," : "", device_index);
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        if (drivers[i].numbering && exists("/", drivers[i].sign) &&
            json_text_is(json_array_get(devices, 0), "vendor", drivers[i].vendor))
            env = g_environ_setenv(env, drivers[i].numbering, numbers->str, true);
    }
    return env;
}
