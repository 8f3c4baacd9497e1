#include "coordinator/scheduler/requirement.h"

#include "core/base/text.h"
#include "core/protocol/device.h"

static int count_of(const json_t *need)
{
    return (int)json_integer_or(need, "device_count", 1);
}

char *requirement_key(const json_t *need)
{
    return g_strdup_printf("%d %d %s\n%s", count_of(need), json_flag(need, "untrusted"),
                           json_text_or(need, "target", ""), json_text_or(need, "model", ""));
}

json_t *requirement_choose(const json_t *need, const json_t *view, const json_t *loads,
                           int max_load)
{
    return devices_choose(view, json_text(need, "target"), count_of(need), loads, max_load);
}

static json_t *view_of(const json_t *need, const json_t *devices)
{
    const char *model = json_text(need, "model");
    g_autoptr(json_t) view = json_array();

    /* Other models are barred and not left out, since they bear on the choice among the rest. */
    json_each (device, devices) {
        bool barred = model && !json_text_is(device, "name", model);
        json_t *seen = barred ? json_copy(device) : json_incref(device);
        if (barred)
            json_object_set_new(seen, "quarantined", json_object());
        json_array_append_new(view, seen);
    }
    g_autoptr(json_t) chosen = requirement_choose(need, view, NULL, 0);
    return chosen ? g_steal_pointer(&view) : NULL;
}

static bool is_safe(const json_t *need, const json_t *hello)
{
    return json_flag(hello, "sandbox") ||
           (!json_flag(need, "untrusted") && !json_flag(hello, "refuses_jobs"));
}

json_t *requirement_view(const json_t *need, const json_t *hello)
{
    return is_safe(need, hello) ? view_of(need, json_object_get(hello, "devices")) : NULL;
}

char *requirement_hardware_class(const json_t *hello)
{
    g_autoptr(json_t) traits =
        json_pack("[b b]", json_flag(hello, "sandbox"), json_flag(hello, "refuses_jobs"));

    json_each (device, json_object_get(hello, "devices")) {
        json_array_append_new(
            traits, json_pack("[s? s? s? s O? b b]", json_text(device, "name"),
                              json_text(device, "kind"), json_text(device, "vendor"),
                              device_tier(device), json_object_get(device, "labels"),
                              json_flag(device, "integrated"), device_is_quarantined(device)));
    }
    g_autofree char *text = json_to_line(traits);
    return text_digest(text, 32);
}

/* Whether the devices would do, were none of them quarantined. */
static bool would_do(const json_t *need, const json_t *hello)
{
    g_autoptr(json_t) devices = json_deep_copy(json_object_get(hello, "devices"));

    json_each (device, devices)
        json_object_del(device, "quarantined");
    g_autoptr(json_t) view = view_of(need, devices);
    return view != NULL;
}

/* What keeps a kit with the right devices from serving, to follow them in a sentence; or NULL. */
static char *obstacle(const json_t *need, const json_t *kit, int wait_s)
{
    const json_t *hello = json_object_get(kit, "hello");
    const char *name = json_text(kit, "name");
    g_autoptr(json_t) view = requirement_view(need, hello);

    if (!is_safe(need, hello) && !json_flag(need, "untrusted"))
        return g_strdup_printf(
            " and a sandbox (%s has none, so it refuses jobs: %.500s). Give it one, or put "
            "\"sandbox\": \"auto\" in its policy to run jobs unconfined",
            name, json_text_or(hello, "sandbox_reason", "it gave no reason"));
    if (!is_safe(need, hello))
        return g_strdup_printf(" and the sandbox that untrusted code needs (%s has none: %.500s)",
                               name, json_text_or(hello, "sandbox_reason", "upgrade that agent"));
    if (json_number_or(kit, "missed_s", 0) >= wait_s)
        return g_strdup_printf(" and is online (%s has, but has been silent for over %d s)", name,
                               wait_s);
    if (!view && json_number_or(kit, "unchanged_s", 0) >= wait_s)
        return g_strdup_printf(" in working order (that of %s has been quarantined for over %d s)",
                               name, wait_s);
    return NULL;
}

char *requirement_why_unschedulable(const json_t *need, const json_t *kits, int wait_s)
{
    g_autofree char *note = NULL;

    json_each (kit, kits) {
        if (!would_do(need, json_object_get(kit, "hello")))
            continue;
        g_free(note);
        note = obstacle(need, kit, wait_s);
        if (!note)
            return NULL;
    }
    const char *model = json_text(need, "model");
    g_autofree char *devices = devices_describe_need(json_text(need, "target"), count_of(need));
    return g_strconcat("no agent has a ", devices, model ? " of the model " : "",
                       model ? model : "",
                       note ? note : "; `benchfarm devices --farm` lists what there is", NULL);
}
