#include "core/read/readings.h"

#include <string.h>

#include "core/base/text.h"
#include "core/protocol/round.h"
#include "core/read/pairing.h"

enum { NAME_DIGEST_DIGITS = 12 };

bool readings_check(const Results *results, GError **error)
{
    size_t count = 0;

    for (guint i = 0; i < results->cases->len; i++) {
        const Result *result = results->cases->pdata[i];
        count += !result->measures && result->problem > PROBLEM_SKIPPED;
        for (const Measure *measure = result->measures; measure; measure = measure->next)
            count++;
    }
    if (count > ROUND_MAX_CASES)
        return bf_fail(error, BF_ERROR_INPUT, "there are more than %d cases", ROUND_MAX_CASES);
    return results_check_comparable(results, error);
}

/* C++ templates make names of any length. A digest keeps shortened ones apart. */
static void put_short(json_t *reading, const char *key, const char *text)
{
    g_autofree char *line = text_one_line(text);

    if (strlen(line) > ROUND_MAX_NAME_BYTES) {
        g_autofree char *digest = text_digest(text, NAME_DIGEST_DIGITS);
        char *end = g_utf8_prev_char(line + ROUND_MAX_NAME_BYTES - NAME_DIGEST_DIGITS - 3);
        g_stpcpy(g_stpcpy(end, "..."), digest);
    }
    json_put_text(reading, key, line);
}

static json_t *reading_for(const Pairing *pairing)
{
    const Result *identity = pairing_identity(pairing);
    json_t *reading = json_pack("{sO*}", "axes", identity->axes);

    put_short(reading, "name", identity->name);
    put_short(reading, "metric", pairing->metric);
    pairing_put_parameters(pairing, reading);
    return reading;
}

static void put_measure(json_t *reading, const Measure *measure)
{
    const Figure *figure = &measure->figure;
    json_t *slices = measure->repeats ? json_array() : json_pack("[f]", figure->value);

    for (guint i = 0; measure->repeats && i < measure->repeats->len; i++)
        json_array_append_new(slices, json_real(g_array_index(measure->repeats, double, i)));
    put_short(reading, "unit", figure->unit ? figure->unit : "");
    json_put_text(reading, "better", better_name(figure->better));
    json_object_set_new(reading, "slices", slices);
    if (figure->tick > 0)
        json_put_number(reading, "tick", figure->tick);
}

static void put_digest(json_t *reading, const char *own, const char *shared)
{
    g_autofree char *both = own && shared ? g_strjoin(" ", own, shared, NULL) : NULL;

    if (own || shared)
        json_put_text(reading, "digest", both ? both : own ? own : shared);
}

static void put_details(json_t *reading, json_t *details)
{
    json_t *copy = json_copy(details);

    if (json_text(details, "config"))
        put_short(copy, "config", json_text(details, "config"));
    json_object_set_new(reading, "details", copy);
}

/* A case carries one warning into the report. */
static void spread_warnings(json_t *readings, json_t *warnings)
{
    const char *warning;
    json_t *unused;
    size_t index = 0;

    json_object_foreach (warnings, warning, unused)
        json_put_text(json_array_get(readings, index++), "warning", warning);
}

void readings_add(json_t *visit, Results *const results[SIDES], char *const digests[SIDES])
{
    g_autoptr(GArray) pairings = pairing_match(results);

    for (guint i = 0; i < pairings->len; i++) {
        const Pairing *pairing = &g_array_index(pairings, Pairing, i);
        Side cause;
        g_autoptr(json_t) failure = pairing_failure(pairing, &cause);

        for (Side side = LEGACY; side <= CANDIDATE; side++) {
            g_autoptr(json_t) reading = reading_for(pairing);

            if (failure && side == cause) {
                json_object_set(reading, "failure", failure);
            } else if (pairing->measures[side]) {
                put_measure(reading, pairing->measures[side]);
                put_digest(reading, pairing->cases[side]->digest, digests[side]);
                if (g_strcmp0(results[side]->format, READER_WALL_TIME) == 0)
                    json_object_set_new(reading, "whole_command", json_true());
                put_details(reading, pairing->cases[side]->details);
            } else {
                continue;
            }
            json_array_append(round_readings(visit, side), reading);
        }
    }
    for (Side side = LEGACY; side <= CANDIDATE; side++)
        spread_warnings(round_readings(visit, side),
                        results[side] ? results[side]->warnings : NULL);
}
