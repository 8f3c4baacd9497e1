/* The back end for code that runs on the CPU. Everything happens at once, so nothing is held. */
#include "clock.h"

#include <benchfarm/backend.h>
#include <benchfarm/pattern.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64, ASSUMED_CACHE_BYTES = 32 << 20, TICK_READINGS = 16 };

/* The kernel counts resident pages in batches, and malloc() keeps some of what is freed. */
static const double memory_floor_bytes = 4 << 20;

typedef struct {
    int64_t marks_ns[BF_MARKS];
    unsigned char *sweep; /* made by the first flush */
    size_t sweep_bytes;
    bool peak_was_reset;
} Host;

static void read_model_name(char *name, size_t size)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    char line[256];

    snprintf(name, size, "CPU");
    if (!file)
        return;
    while (fgets(line, sizeof line, file)) {
        const char *colon = strstr(line, ": ");

        if (colon && strncmp(line, "model name", strlen("model name")) == 0) {
            snprintf(name, size, "%.*s", (int)strcspn(colon + 2, "\n"), colon + 2);
            break;
        }
    }
    fclose(file);
}

/* Not sysconf(), which adds up the caches of all the dies on some processors. */
static size_t largest_cache_bytes(void)
{
    size_t largest = 0;

    for (int index = 0;; index++) {
        char text[80];

        snprintf(text, sizeof text, "/sys/devices/system/cpu/cpu0/cache/index%d/size", index);
        FILE *file = fopen(text, "re");
        if (!file)
            return largest ? largest : ASSUMED_CACHE_BYTES;
        size_t bytes = fgets(text, sizeof text, file) ? strtoul(text, NULL, 10) * 1024 : 0;
        fclose(file);
        if (bytes > largest)
            largest = bytes;
    }
}

/* The smallest step that the clock can show, which includes the cost of reading it. */
static double measure_tick_s(void)
{
    int64_t smallest_ns = INT64_MAX;
    int64_t last_ns = bf_clock_ns();

    for (int steps = 0; steps < TICK_READINGS;) {
        int64_t now_ns = bf_clock_ns();

        if (now_ns == last_ns)
            continue;
        if (now_ns - last_ns < smallest_ns)
            smallest_ns = now_ns - last_ns;
        last_ns = now_ns;
        steps++;
    }
    return (double)smallest_ns * 1e-9;
}

static void *host_open(BfDeviceInfo *info, BfFault *fault)
{
    Host *host = calloc(1, sizeof *host);

    if (!host) {
        bf_fault_set(fault, BF_FAULT_MEMORY, "no memory for the host back end");
        return NULL;
    }
    read_model_name(info->name, sizeof info->name);
    info->tick_s = measure_tick_s();
    info->marks_all_queues = true;
    info->memory_floor_bytes = memory_floor_bytes;
    return host;
}

static void host_close(void *device)
{
    Host *host = device;

    free(host->sweep);
    free(host);
}

static bool host_finish(void *device, BfFault *fault)
{
    (void)device;
    (void)fault;
    return true;
}

static void *host_allocate(void *device, size_t bytes, BfFault *fault)
{
    void *buffer = NULL;

    (void)device;
    if (posix_memalign(&buffer, BF_ALIGNMENT, bytes) == 0)
        return buffer;
    bf_fault_set(fault, BF_FAULT_MEMORY, "cannot allocate %zu bytes: out of memory", bytes);
    return NULL;
}

static void host_release(void *device, void *buffer)
{
    (void)device;
    free(buffer);
}

static bool host_upload(void *device, void *buffer, size_t offset, const void *source, size_t bytes,
                        BfFault *fault)
{
    memcpy((char *)buffer + offset, source, bytes);
    return host_finish(device, fault);
}

static bool host_download(void *device, const void *buffer, size_t offset, void *target,
                          size_t bytes, BfFault *fault)
{
    memcpy(target, (const char *)buffer + offset, bytes);
    return host_finish(device, fault);
}

static bool host_fill(void *device, void *buffer, size_t words, BfType type, uint64_t seed,
                      BfFault *fault)
{
    for (size_t i = 0; i < words; i++) {
        uint64_t word = bf_pattern_word(type, seed, i);
        memcpy((char *)buffer + i * sizeof word, &word, sizeof word);
    }
    return host_finish(device, fault);
}

static bool host_poison(void *device, void *buffer, size_t bytes, uint8_t value, BfFault *fault)
{
    memset(buffer, value, bytes);
    return host_finish(device, fault);
}

static bool host_digest(void *device, const void *buffer, size_t words, uint64_t *sum,
                        BfFault *fault)
{
    uint64_t total = 0;

    for (size_t i = 0; i < words; i++) {
        uint64_t word = 0;
        memcpy(&word, (const char *)buffer + i * sizeof word, sizeof word);
        total += bf_pattern_digest(word, i);
    }
    *sum = total;
    return host_finish(device, fault);
}

static bool host_flush(void *device, BfFault *fault)
{
    Host *host = device;

    if (!host->sweep) {
        host->sweep_bytes = 2 * largest_cache_bytes();
        host->sweep = host_allocate(device, host->sweep_bytes, fault);
        if (!host->sweep)
            return false;
        /* Pages that were never written would all be one shared page of zeros. */
        memset(host->sweep, 1, host->sweep_bytes);
    }
    const volatile unsigned char *sweep = host->sweep;
    for (size_t i = 0; i < host->sweep_bytes; i += CACHE_LINE)
        (void)sweep[i];
    return true;
}

static bool host_mark(void *device, int index, BfFault *fault)
{
    ((Host *)device)->marks_ns[index] = bf_clock_ns();
    return host_finish(device, fault);
}

static bool host_elapsed(void *device, int from, int to, double *seconds, BfFault *fault)
{
    const Host *host = device;

    *seconds = (double)(host->marks_ns[to] - host->marks_ns[from]) * 1e-9;
    return host_finish(device, fault);
}

static double peak_resident_bytes(void)
{
    static const char key[] = "VmHWM:";
    FILE *file = fopen("/proc/self/status", "re");
    double bytes = -1;
    char line[256];

    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            bytes = 1024.0 * (double)strtoull(line + strlen(key), NULL, 10);
    if (file)
        fclose(file);
    return bytes;
}

static bool reset_peak(void)
{
    FILE *file = fopen("/proc/self/clear_refs", "we");

    if (!file)
        return false;
    bool written = fputs("5", file) >= 0;
    return fclose(file) == 0 && written;
}

static double host_peak_memory(void *device, bool reset)
{
    Host *host = device;

    if (reset) {
#ifdef __GLIBC__
        malloc_trim(0); /* what earlier cases have freed */
#endif
        host->peak_was_reset = reset_peak();
    }
    return host->peak_was_reset ? peak_resident_bytes() - (double)host->sweep_bytes : -1;
}

const BfBackend *bf_host(void)
{
    static const BfBackend backend = {
        .name = "host",
        .open = host_open,
        .close = host_close,
        .finish = host_finish,
        .allocate = host_allocate,
        .release = host_release,
        .upload = host_upload,
        .download = host_download,
        .fill = host_fill,
        .poison = host_poison,
        .digest = host_digest,
        .flush = host_flush,
        .mark = host_mark,
        .elapsed = host_elapsed,
        .peak_memory = host_peak_memory,
    };

    return &backend;
}
