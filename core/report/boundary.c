#include "core/report/boundary.h"

#include "core/measure/curve.h"

/* The candidate's wins on several curves or devices: only what holds for all of them. */
typedef struct {
    int parts;
    bool has_up_to, has_from;
    gint64 up_to, from;
    bool partial;
} Wins;

static void narrow(Wins *all, Wins one)
{
    one.partial |= all->partial;
    if (all->parts > 0) {
        one.has_up_to &= all->has_up_to;
        one.has_from &= all->has_from;
        one.up_to = MIN(one.up_to, all->up_to);
        one.from = MAX(one.from, all->from);
    }
    one.parts = all->parts + 1;
    *all = one;
}

static json_t *add_boundary(json_t *report, const char *axis, const char *device, Wins wins)
{
    json_t *row =
        json_pack("{ss ss? so so sb}", "axis", axis, "device", device, "wins_up_to",
                  wins.has_up_to ? json_integer(wins.up_to) : json_null(), "wins_from",
                  wins.has_from ? json_integer(wins.from) : json_null(), "partial", wins.partial);

    json_array_append_new(json_object_get(report, "boundaries"), row);
    return row;
}

static Wins wins_of(const Curve *curve)
{
    Wins wins = {0};

    wins.has_up_to = search_wins_up_to(curve->samples, &wins.up_to);
    wins.has_from = search_wins_from(curve->samples, &wins.from);
    for (guint i = 0; i < curve->samples->len; i++)
        wins.partial |= g_array_index(curve->samples, Sample, i).winner == WINNER_BROKEN;
    return wins;
}

static void narrow_by_row(Wins *wins, const json_t *row)
{
    wins->partial |= json_flag(row, "partial");
    if (json_integer_or(row, "curves", 0) > 0)
        narrow(wins, (Wins){.has_up_to = json_is_integer(json_object_get(row, "wins_up_to")),
                            .has_from = json_is_integer(json_object_get(row, "wins_from")),
                            .up_to = json_integer_or(row, "wins_up_to", 0),
                            .from = json_integer_or(row, "wins_from", 0)});
}

/* Removes and returns what earlier shards found on this target, or NULL. */
static json_t *take_earlier(json_t *report, const char *target)
{
    json_t *rows = json_object_get(report, "boundaries");
    json_t *last = json_array_get(rows, json_array_size(rows) - 1);

    if (!last || g_strcmp0(json_text(last, "target"), target) != 0)
        return NULL;
    json_incref(last);
    json_array_remove(rows, json_array_size(rows) - 1);
    return last;
}

void boundary_add_search(json_t *report, const Job *job, const GPtrArray *cases, const char *target,
                         const char *device, bool complete)
{
    const char *axis = job->crossover.axis;
    g_autoptr(GPtrArray) curves = curves_gather(cases, job);
    g_autoptr(json_t) earlier = take_earlier(report, target);
    Wins wins = {.partial = !complete};

    narrow_by_row(&wins, earlier);

    for (guint i = 0; i < curves->len; i++) {
        const Curve *curve = curves->pdata[i];
        g_autoptr(GArray) brackets = search_brackets(curve->samples);

        for (guint j = 0; j < brackets->len; j++) {
            Bracket bracket = g_array_index(brackets, Bracket, j);
            json_array_append_new(
                json_object_get(report, "crossovers"),
                json_pack("{ss sO ss? ss sI sI ss ss ss?}", "axis", axis, "fixed", curve->fixed,
                          "device", device, "below", side_name(bracket.below), "last",
                          (json_int_t)bracket.last, "first", (json_int_t)bracket.first, "name",
                          curve->name, "metric", curve->metric, "target", target));
        }
        narrow(&wins, wins_of(curve));
    }

    json_t *row = add_boundary(report, axis, device ? device : json_text(earlier, "device"), wins);
    json_put_text(row, "target", target);
    json_put_integer(row, "curves", curves->len + json_integer_or(earlier, "curves", 0));
    json_object_set_new(row, "shipped",
                        job->crossover.has_shipped ? json_integer(job->crossover.shipped)
                                                   : json_null());
}

void boundary_add_overall(json_t *report)
{
    const char *axis = NULL;
    Wins wins = {0};

    json_each (row, json_object_get(report, "boundaries")) {
        axis = json_text(row, "axis");
        narrow_by_row(&wins, row);
    }
    if (axis)
        add_boundary(report, axis, "all", wins);
}
