#include "core/protocol/device.h"

#include <string.h>

#include "core/base/text.h"
#include "kernels/include/benchfarm/tier.h"

const char *device_tier(const json_t *device)
{
    return json_text_or(device, "tier", bf_tier_name(bf_tier_of_arch(json_text(device, "arch"))));
}

const char *device_backend(const json_t *device)
{
    static const char *const backends[][2] = {
        {"nvidia", "cuda"}, {"amd", "hip"}, {"intel", "opencl"}, {"opencl", "opencl"}};
    const char *usual = "host";

    for (size_t i = 0; i < G_N_ELEMENTS(backends); i++) {
        if (json_text_is(device, "vendor", backends[i][0]))
            usual = backends[i][1];
    }
    return json_text_or(device, "backend", usual);
}

static void *list_tiers(void *names)
{
    for (BfTier tier = 0; tier < BF_TIERS; tier++)
        ((const char **)names)[tier] = bf_tier_name(tier);
    return names;
}

const char *const *device_tier_names(void)
{
    static const char *names[BF_TIERS + 1];
    static GOnce once = G_ONCE_INIT;

    return g_once(&once, list_tiers, names);
}

bool device_tier_is_known(const char *name)
{
    return name && g_strv_contains(device_tier_names(), name);
}

static void add_label(json_t *labels, const char *label)
{
    if (label && *label && !json_has_text(labels, label))
        json_array_append_new(labels, json_string(label));
}

/* "NVIDIA H100 80GB HBM3" gives h100, and "NVIDIA GeForce RTX 4090" gives rtx4090. */
static char *model_of(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_auto(GStrv) words = g_strsplit(g_strcanon(lower, G_CSET_a_2_z G_CSET_DIGITS, ' '), " ", -1);

    for (char **word = words; *word; word++) {
        if (!strpbrk(*word, G_CSET_DIGITS) || g_str_has_prefix(*word, "0x"))
            continue;
        bool bare_number = g_ascii_isdigit(**word) && word > words;
        return g_strconcat(bare_number ? word[-1] : "", *word, NULL);
    }
    return NULL;
}

bool device_is_gpu(const json_t *device)
{
    return json_text_is(device, "kind", "gpu");
}

bool device_is_quarantined(const json_t *device)
{
    return json_is_object(json_object_get(device, "quarantined"));
}

/* Such as PoCL's: the host's cores again, behind another runtime. */
static bool is_stand_in(const json_t *device)
{
    return json_text_is(device, "vendor", "opencl") && !device_is_gpu(device);
}

json_t *device_labels(const json_t *device)
{
    json_t *labels = json_array();

    if (device_is_gpu(device)) {
        g_autofree char *model = model_of(json_text_or(device, "name", ""));
        add_label(labels, model);
        /* An MI350X is asked for as mi350, and an MI300A as mi300. */
        if (model && json_text_is(device, "vendor", "amd") && g_str_has_prefix(model, "mi")) {
            model[2 + strspn(model + 2, G_CSET_DIGITS)] = '\0';
            add_label(labels, model);
        }
    }
    add_label(labels, json_text(device, "arch"));
    add_label(labels, device_tier(device));
    add_label(labels, json_text(device, "vendor"));
    add_label(labels, device_backend(device));
    if (!is_stand_in(device))
        add_label(labels, json_text(device, "kind"));
    return labels;
}

void device_complete(json_t *device)
{
    json_put_text(device, "tier", device_tier(device));
    json_put_text(device, "backend", device_backend(device));
    json_object_set_new(device, "labels", device_labels(device));
}

bool devices_are_valid(const json_t *devices)
{
    json_each (device, devices) {
        if (!json_text(device, "id") || !json_text(device, "name") || !json_text(device, "kind"))
            return false;
    }
    return json_is_array(devices);
}

/* Whether a job without targets may have it. */
static bool is_default(const json_t *device)
{
    return !is_stand_in(device) && !json_flag(device, "integrated");
}

static bool matches(const json_t *device, const char *target, bool host_has_gpu)
{
    if (target)
        return json_has_text(json_object_get(device, "labels"), target) ||
               g_str_equal(device_tier(device), target);
    return device_is_gpu(device) == host_has_gpu && is_default(device);
}

static gint64 load_of(const json_t *device, const json_t *loads)
{
    return json_integer_or(loads, json_text(device, "id"), 0);
}

static int compare_loads(const void *a, const void *b, void *loads)
{
    gint64 x = load_of(*(json_t *const *)a, loads), y = load_of(*(json_t *const *)b, loads);
    return (x > y) - (x < y);
}

json_t *devices_choose(const json_t *devices, const char *target, int count, const json_t *loads,
                       int max_load)
{
    g_autoptr(GPtrArray) eligible = g_ptr_array_new();
    bool has_gpu = false, cpu_is_busy = false;

    json_each (device, devices) {
        has_gpu |= device_is_gpu(device) && is_default(device);
        cpu_is_busy |= !device_is_gpu(device) && load_of(device, loads) > 0;
    }
    json_each (device, devices) {
        /* A GPU can measure one task while the next is built. On a CPU the build would be noise. */
        if (matches(device, target, has_gpu) && !device_is_quarantined(device) &&
            (device_is_gpu(device) ? load_of(device, loads) <= max_load : !cpu_is_busy))
            g_ptr_array_add(eligible, device);
    }
    g_ptr_array_sort_with_data(eligible, compare_loads, (void *)loads);

    for (guint i = 0; i < eligible->len; i++) {
        g_autoptr(json_t) chosen = json_array();
        for (guint j = i; j < eligible->len; j++) {
            if (json_text_is(eligible->pdata[j], "name", json_text(eligible->pdata[i], "name")))
                json_array_append(chosen, eligible->pdata[j]);
            if (json_array_size(chosen) == (size_t)count)
                return g_steal_pointer(&chosen);
        }
    }
    return NULL;
}

char *devices_describe_need(const char *target, int count)
{
    GString *need = g_string_new(NULL);

    if (count > 1)
        g_string_printf(need, "set of %d ", count);
    g_string_append_printf(need, "device%s", text_plural(count));
    if (target)
        g_string_append_printf(need, " labelled \"%s\"", target);
    return g_string_free(need, false);
}
