/* Intel GPUs, through Level Zero. A device is a whole card, with all its stacks. */
#include "agent/devices/intel.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MASK "ZE_AFFINITY_MASK"

/* An empty mask shows every card, so it takes the number of one that no host has. */
#define NO_CARD "9999"

/* Ponte Vecchio. Older drivers call each of these "Intel(R) Graphics [0x0bd5]" or the like. */
static const struct {
    uint32_t id;
    const char *model;
} products[] = {
    {0x0b69, "1450"}, {0x0b6e, "1100C"}, {0x0bd0, NULL},   {0x0bd4, "1550VG"},
    {0x0bd5, "1550"}, {0x0bd6, "1550"},  {0x0bd7, "1350"}, {0x0bd8, "1350"},
    {0x0bd9, "1100"}, {0x0bda, "1100"},  {0x0bdb, "1100"},
};

typedef struct {
    uint32_t status, count;
    IntelHandle handles[INTEL_MOST];
    L0Device devices[INTEL_MOST];
} Survey;

bool intel_load(L0 *l0, GError **error)
{
    void *library = vendor_load(INTEL_LIBRARY, error);
    const Symbol table[] = {
        {"zeInit", &l0->core.init, true},
        {"zeDriverGet", &l0->core.drivers, true},
        {"zeDeviceGet", &l0->core.devices, true},
        {"zeDriverGetProperties", &l0->driver, true},
        {"zeDeviceGetProperties", &l0->device, true},
        {"zeDeviceGetMemoryProperties", &l0->memories, true},
        {"zesInit", &l0->sysman.init, false},
        {"zesDriverGet", &l0->sysman.drivers, false},
        {"zesDeviceGet", &l0->sysman.devices, false},
        {"zesDeviceEnumFrequencyDomains", &l0->frequency_domains, true},
        {"zesDeviceEnumPowerDomains", &l0->power_domains, true},
        {"zesDeviceEnumTemperatureSensors", &l0->sensors, true},
        {"zesDeviceProcessesGetState", &l0->processes, true},
        {"zesDeviceGetProperties", &l0->managed_device, true},
        {"zesFrequencyGetProperties", &l0->frequency_domain, true},
        {"zesFrequencyGetState", &l0->frequency, true},
        {"zesPowerGetProperties", &l0->power_domain, true},
        {"zesPowerGetEnergyCounter", &l0->energy, true},
        {"zesTemperatureGetProperties", &l0->sensor, true},
        {"zesTemperatureGetState", &l0->temperature, true},
        {"zesDeviceGetState", &l0->state, true},
        {"zesDeviceEnumRasErrorSets", &l0->error_sets, true},
        {"zesRasGetProperties", &l0->error_set, true},
        {"zesRasGetState", &l0->errors, true},
        {0},
    };

    return library && vendor_bind(library, INTEL_LIBRARY, table, error);
}

uint32_t intel_list(L0List function, void *parent, void *items)
{
    uint32_t count = 0;

    if (function(parent, &count, NULL) != 0 || count == 0)
        return 0;
    count = MIN(count, INTEL_MOST);
    return function(parent, &count, items) == 0 ? count : 0;
}

uint32_t intel_enumerate(const L0Entry *entry, uint32_t flags, IntelHandle *handles,
                         uint32_t *count)
{
    void *drivers[INTEL_MOST], *devices[INTEL_MOST];
    uint32_t driver_count = 0, status = entry->init(flags);

    *count = 0;
    if (status == 0)
        status = entry->drivers(&driver_count, NULL);
    driver_count = MIN(driver_count, INTEL_MOST);
    if (status == 0 && driver_count > 0)
        status = entry->drivers(&driver_count, drivers);
    for (uint32_t i = 0; status == 0 && i < driver_count; i++) {
        uint32_t found = intel_list(entry->devices, drivers[i], devices);
        for (uint32_t j = 0; j < found && *count < INTEL_MOST; j++)
            handles[(*count)++] = (IntelHandle){drivers[i], devices[j], j};
    }
    return status;
}

char *intel_id(const L0Device *device)
{
    GString *text = g_string_new(NULL);

    for (int i = 0; i < L0_UUID_BYTES; i++)
        g_string_append_printf(text, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "",
                               device->uuid[i]);
    return g_string_free(text, false);
}

/* A host without the library has no cards. */
static void take_survey(L0 *l0, Survey *survey, GError **error)
{
    if (!intel_load(l0, error))
        return;
    survey->status = intel_enumerate(&l0->core, L0_INIT_GPU_ONLY, survey->handles, &survey->count);
    for (uint32_t i = 0; i < survey->count; i++) {
        survey->devices[i] = (L0Device){.tag = L0_TAG_DEVICE};
        if (l0->device(survey->handles[i].device, &survey->devices[i]) != 0)
            survey->devices[i] = (L0Device){0};
    }
}

/* Whether a number in the user's mask means a card or a stack depends on their settings and on the
 * driver's age, so the driver is asked. It reads its settings once, which takes another process. */
static bool survey_as_the_user(Survey *result, GError **error)
{
    Survey *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = shared == MAP_FAILED ? -1 : fork();
    int status = -1;

    if (child == 0) {
        take_survey(&(L0){0}, shared, NULL);
        _exit(0);
    }
    if (child > 0 && waitpid(child, &status, 0) == child)
        *result = *shared;
    if (shared != MAP_FAILED)
        munmap(shared, sizeof *shared);
    return status == 0 || bf_fail(error, BF_ERROR_SYSTEM, INTEL_LIBRARY " failed under this " MASK);
}

static uint32_t eus_of(const L0Device *device)
{
    return device->slices * device->subslices_a_slice * device->eus_a_subslice;
}

/* How many of a card's execution units are in `allowed`, or -1 if none of it is. A stack's UUID is
 * its card's, but for the last byte. */
static gint64 eus_allowed(const L0Device *card, const Survey *allowed)
{
    gint64 eus = -1;

    for (uint32_t i = 0; i < allowed->count; i++) {
        if (memcmp(allowed->devices[i].uuid, card->uuid, L0_UUID_BYTES - 1) == 0)
            eus = MAX(eus, 0) + eus_of(&allowed->devices[i]);
    }
    return eus;
}

static void put_model(json_t *device, const L0Device *card)
{
    g_autofree char *name = g_strndup(card->name, sizeof card->name);
    g_autofree char *other = g_strdup_printf("xe_%04x", card->product);
    g_autofree char *known = NULL;
    bool named = strstr(name, "GPU Max"), pvc = named;

    for (size_t i = 0; i < G_N_ELEMENTS(products); i++) {
        pvc |= products[i].id == card->product;
        if (products[i].id == card->product && products[i].model && !named && !known)
            known = g_strconcat("Intel(R) Data Center GPU Max ", products[i].model, NULL);
    }
    if (!known && !*name)
        known = g_strdup_printf("Intel GPU 0x%04x", card->product);
    json_put_text(device, "name", known ? known : name);
    json_put_text(device, "arch", pvc ? "pvc" : other);
}

/* It is OpenCL's driver that compiles and runs the kernels, so we prefer its version. */
static void put_driver(json_t *device, const L0 *l0, void *handle)
{
    g_autofree char *version = vendor_opencl_driver(PCI_INTEL);
    L0Driver driver = {.tag = L0_TAG_DRIVER};

    if (!version && l0->driver(handle, &driver) == 0)
        version = g_strdup_printf("Level Zero %u.%u.%u", driver.version >> 24,
                                  driver.version >> 16 & 0xff, driver.version & 0xffff);
    if (version)
        json_put_text(device, "driver", version);
}

static json_t *describe(const L0 *l0, const IntelHandle *handle, const L0Device *card)
{
    g_autofree char *id = intel_id(card);
    g_autofree char *selector = g_strdup_printf("%u", handle->index);
    json_t *device = json_pack("{ss ss ss ss si}", "id", id, "vendor", "intel", "kind", "gpu",
                               "selector", selector, "index", (int)handle->index);
    L0Memory memories[INTEL_MOST];
    uint64_t bytes = 0;

    put_model(device, card);
    put_driver(device, l0, handle->driver);
    for (int i = 0; i < INTEL_MOST; i++)
        memories[i] = (L0Memory){.tag = L0_TAG_MEMORY};
    for (uint32_t i = intel_list(l0->memories, handle->device, memories); i > 0; i--)
        bytes += memories[i - 1].bytes;
    if (bytes > 0)
        json_put_integer(device, "memory_bytes", (gint64)bytes);
    if (card->flags & L0_DEVICE_INTEGRATED)
        json_object_set_new(device, "integrated", json_true());
    return device;
}

/* The mask takes numbers only, so what they mean is fixed too: whole cards, by PCI address. Intel's
 * OpenCL obeys all three. */
static GStrv pin(GStrv env, const json_t *devices)
{
    const char *id = json_text(json_array_get(devices, 0), "id");

    if (id)
        env = g_environ_setenv(env, OPENCL_DEVICE_VARIABLE, id, true);
    env = g_environ_setenv(env, "ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE", true);
    env = g_environ_setenv(env, "ZE_ENABLE_PCI_ID_DEVICE_ORDER", "1", true);
    return vendor_set_list(env, MASK, devices, "selector", NO_CARD);
}

static bool list(json_t *devices, GError **error)
{
    const char *mask = g_getenv(MASK);
    g_autofree Survey *allowed = mask && *mask ? g_new0(Survey, 1) : NULL;
    g_autofree Survey *all = g_new0(Survey, 1);
    g_autoptr(GError) why = NULL;
    bool split = false;
    L0 l0 = {0};

    if (allowed && !survey_as_the_user(allowed, error))
        return false;
    if (allowed && allowed->count == 0 && allowed->status == L0_UNINITIALIZED)
        return true;
    vendor_adopt(g_environ_unsetenv(vendors_pin(g_get_environ(), NULL), MASK));
    take_survey(&l0, all, &why);
    if (why)
        return bf_fail(error, BF_ERROR_SYSTEM, "%s", why->message);
    if (all->status != 0 && all->status != L0_UNINITIALIZED)
        return bf_fail(error, BF_ERROR_SYSTEM, INTEL_LIBRARY ": error %#x", all->status);

    for (uint32_t i = 0; i < all->count; i++) {
        const L0Device *card = &all->devices[i];
        gint64 eus = allowed ? eus_allowed(card, allowed) : eus_of(card);

        if (card->type != L0_DEVICE_GPU || card->vendor != PCI_INTEL || eus < 0)
            continue;
        if (eus < eus_of(card))
            split = true;
        else
            json_array_append_new(devices, describe(&l0, &all->handles[i], card));
    }
    return !split || json_array_size(devices) > 0 ||
           bf_fail(error, BF_ERROR_SYSTEM,
                   MASK " leaves only part of a card, and tasks lease whole cards");
}

static bool is_off(void)
{
    return g_strcmp0(g_getenv(MASK), NO_CARD) == 0;
}

const Vendor vendor_intel = {.name = "intel",
                             .is_off = is_off,
                             .list = list,
                             .pin = pin,
                             .open = intel_open,
                             .read = intel_read,
                             .users = intel_users,
                             .examine = intel_examine};
