#include "core/report/roofline.h"
#include "core/protocol/round.h"

#include <math.h>

/* A resource, and how long the work needs it at its peak. */
typedef struct {
    const char *name;
    double seconds;
} Need;

static double amount(const json_t *work, const char *key)
{
    return fmax(json_number_or(work, key, 0), 0);
}

bool roofline_declares_work(const json_t *work)
{
    for (const char *const *key = roofline_amounts; *key; key++) {
        if (amount(work, *key) > 0)
            return true;
    }
    return false;
}

static double usable(const json_t *object, const char *key)
{
    double peak = json_number_or(object, key, NAN);
    return isnormal(peak) && peak > 0 ? peak : NAN;
}

double roofline_peak(const json_t *peaks, const char *resource)
{
    const json_t *operations = json_object_get(peaks, "operations");
    return usable(json_object_get(operations, resource) ? operations : peaks, resource);
}

static Need longer(Need a, Need b)
{
    return b.seconds > a.seconds ? b : a;
}

/* Reads and writes share one bus, so their times add up. As much as can be goes as a copy. */
static Need memory_need(double read, double written, const json_t *peaks)
{
    double copied = isnan(usable(peaks, "copy")) ? 0 : fmin(read, written);
    const Need parts[] = {{"copy", 2 * copied / usable(peaks, "copy")},
                          {"read", (read - copied) / usable(peaks, "read")},
                          {"write", (written - copied) / usable(peaks, "write")}};
    Need largest = {0};
    double sum = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        largest = longer(largest, parts[i]);
        sum += fmax(parts[i].seconds, 0);
    }
    return (Need){largest.name, sum};
}

json_t *roofline_place(const json_t *work, double seconds, const json_t *peaks)
{
    if (!roofline_declares_work(work))
        return NULL;
    double read = amount(work, "bytes_read"), written = amount(work, "bytes_written");
    double bytes = read + written, operations = amount(work, "operations");
    double per_s = seconds > 0 ? 1 / seconds : NAN;
    const char *type = json_text_or(work, "operations_type", "f32");
    Need bound =
        longer(memory_need(read, written, peaks),
               (Need){type, operations / usable(json_object_get(peaks, "operations"), type)});
    json_t *place = json_object();

    /* Alone, the launch floor would make every case with no usable peak look idle. */
    if (bound.name)
        bound = longer(bound, (Need){"launch", usable(peaks, "launch_s")});
    json_put_number(place, "bytes_per_s", bytes > 0 ? bytes * per_s : NAN);
    json_put_number(place, "operations_per_s", operations > 0 ? operations * per_s : NAN);
    json_put_text(place, "operations_type", operations > 0 ? type : NULL);
    json_put_number(place, "intensity", bytes > 0 && operations > 0 ? operations / bytes : NAN);
    json_put_text(place, "bound", bound.name);
    json_put_number(place, "fraction", bound.name ? bound.seconds * per_s : NAN);
    return place;
}

json_t *roofline_datasheet(const json_t *device)
{
    static const char *const types[] = {"f64",        "f32",         "tf32_matrix",
                                        "f16_matrix", "bf16_matrix", "s8_matrix"};
    /* Dense, in 10^12 a second. */
    static const struct {
        const char *name_end;
        double bytes, operations[G_N_ELEMENTS(types)];
    } sheets[] = {
        {"H100 80GB HBM3", 3.35, {34, 67, 495, 989, 989, 1979}},
        {"H200", 4.8, {34, 67, 495, 989, 989, 1979}},
        {"MI300X", 5.3, {81.7, 163.4, 653.7, 1307.4, 1307.4, 2614.9}},
        {"MI350X", 8, {72.1, 144.2, 0, 2307, 2307, 4614}},
        {"Max 1550", 3.2768, {52, 52, 419, 839, 839, 1678}},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(sheets); i++) {
        if (!g_str_has_suffix(json_text_or(device, "name", ""), sheets[i].name_end))
            continue;
        double bytes = sheets[i].bytes * 1e12;
        json_t *operations = json_object();
        for (size_t j = 0; j < G_N_ELEMENTS(types); j++) {
            if (sheets[i].operations[j] > 0)
                json_put_number(operations, types[j], sheets[i].operations[j] * 1e12);
        }
        return json_pack("{sf sf sf so}", "read", bytes, "write", bytes, "copy", bytes,
                         "operations", operations);
    }
    return NULL;
}
