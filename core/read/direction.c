#include "core/read/direction.h"

#include <string.h>

#include "core/base/text.h"
#include "core/base/unit.h"
#include "core/read/heading.h"

Better direction_suggested(const char *label)
{
    static const char *const gains[] = {"throughput", "bandwidth", "bw", "speed",
                                        "speedup",    "rate",      NULL};
    static const char *const costs[] = {"time", "latency", "duration", "elapsed", "runtime", NULL};
    bool gain = label && heading_has(label, gains);

    if (!label || gain == heading_has(label, costs))
        return BETTER_UNKNOWN;
    return gain ? BETTER_HIGHER : BETTER_LOWER;
}

static bool is_work_noun(const char *word)
{
    static const char nouns[] =
        " atom b batch batches bit byte call cell char doc document edge elem element episode eval"
        " event example flop fma frame hash hashes image img inference instruction io iop it item"
        " iter iteration key line lookup lup mac message msg node op operation packet pair particle"
        " pix pixel point prompt px queries query ray record req request row sample sentence seq"
        " sequence step task texel tok token transaction triangle tuple txn update vector voxel"
        " word ";
    size_t length = strlen(word);
    g_autofree char *whole = g_strdup_printf(" %s ", word);
    g_autofree char *singular =
        g_strdup_printf(" %.*s ", (int)length - (length > 2 && word[length - 1] == 's'), word);

    return strstr(nouns, whole) || strstr(nouns, singular);
}

bool direction_is_work(const char *word)
{
    static const char *const prefixes[] = {"",   "k",  "m",    "g",    "t",    "p",    "ki", "mi",
                                           "gi", "ti", "kilo", "mega", "giga", "tera", NULL};
    g_autofree char *lower = g_ascii_strdown(word, -1);

    for (const char *const *prefix = prefixes; *prefix; prefix++) {
        if (g_str_has_prefix(lower, *prefix) && is_work_noun(lower + strlen(*prefix)))
            return true;
    }
    return false;
}

/* A rate is good only if it counts work: "errors/s" is a rate too. */
static Better of_rate(const char *unit, const char *label)
{
    static const char *const bad[] = {
        "error",    "errors",  "err",     "fail",    "failed",    "failure",    "failures",
        "fault",    "faults",  "drop",    "dropped", "drops",     "lost",       "loss",
        "miss",     "missed",  "misses",  "retry",   "retried",   "retries",    "retransmitted",
        "rejected", "invalid", "bad",     "stall",   "stalled",   "wasted",     "leaked",
        "spilled",  "evicted", "swapped", "alloc",   "allocated", "allocation", "gc",
        "late",     "slow",    "skipped", "aborted", "timeout",   NULL};
    static const char *const throughputs[] = {"throughput", "bandwidth", "bw", NULL};
    const char *per = strstr(unit, " per ");
    g_autofree char *counted =
        g_strstrip(g_strndup(unit, per ? (size_t)(per - unit) : strcspn(unit, "/")));
    const char *space = strrchr(counted, ' ');

    if (heading_has(counted, bad) || heading_has(label, bad))
        return BETTER_UNKNOWN;
    /* The rates that are one word, such as QPS and Gbps, all count work. */
    return g_str_equal(counted, unit) || direction_is_work(space ? space + 1 : counted) ||
                   heading_has(label, throughputs)
               ? BETTER_HIGHER
               : BETTER_UNKNOWN;
}

/* A time or a size is a cost, but "ns/day", "B/cycle" and "free_mb" are not. */
static Better of_amount(const char *unit, const char *label)
{
    static const char *const spent[] = {"day",    "d",   "hour",  "hr",    "h",
                                        "minute", "min", "cycle", "clock", "clk",
                                        "watt",   "w",   "joule", "j",     NULL};
    static const char *const good[] = {
        "free",     "saved",    "saving", "savings",     "available", "avail",     "remaining",
        "headroom", "capacity", "gain",   "improvement", "uptime",    "processed", NULL};
    const char *per = strrchr(unit, '/');

    return (per && text_is_among(per + 1, strlen(per + 1), spent)) || heading_has(label, good)
               ? BETTER_UNKNOWN
               : BETTER_LOWER;
}

Better direction_of_unit(const char *unit, const char *label)
{
    Unit known;

    if (!unit || !unit_parse(unit, &known))
        return BETTER_UNKNOWN;
    return (known.higher_is_better ? of_rate : of_amount)(unit, label ? label : "");
}
