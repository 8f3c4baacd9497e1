#include "coordinator/store/report_index.h"

#include "core/page/pages.h"
#include "core/protocol/round.h"
#include "core/render/remarks.h"
#include "core/report/label.h"
#include "core/report/sweeps.h"

enum { LARGE_CASES = 500 };

/* Far below what a tsvector holds. */
enum { WORD_CHARS = 64, WORDS_BYTES = 4096 };

char *report_index_words(const char *text, bool with_humps)
{
    GString *words = g_string_new(NULL);
    gunichar before = ' ';

    for (const char *at = text; *at && words->len < WORDS_BYTES; at = g_utf8_next_char(at)) {
        gunichar first = g_utf8_get_char(at);
        bool begins = g_unichar_isalnum(before)
                          ? with_humps && g_unichar_isupper(first) && !g_unichar_isupper(before)
                          : g_unichar_isalnum(first);
        before = first;
        if (!begins)
            continue;
        g_string_append(words, words->len ? " " : "");
        const char *next = at;
        for (int i = 0; i < WORD_CHARS && g_unichar_isalnum(g_utf8_get_char(next)); i++) {
            g_string_append_unichar(words, g_unichar_tolower(g_utf8_get_char(next)));
            next = g_utf8_next_char(next);
        }
    }
    return g_string_free(words, false);
}

static json_t *excerpt_new(const json_t *report, json_t *row, const char *key)
{
    g_autofree char *label = label_case(row);
    g_autofree char *text = g_strjoin(" ", json_text_or(report, "job", ""),
                                      json_text_or(row, "target", ""), label, NULL);
    g_autofree char *words = report_index_words(text, true);

    return json_pack("{ss sO ss s[]}", "key", key, "result", row, "words", words, "visits");
}

/* Follows how case_new() and the report name a reading's case. `place` has a target and a
 * comparison. */
static json_t *excerpt_of(const json_t *excerpts, json_t *place, json_t *point,
                          const json_t *reading)
{
    g_autoptr(json_t) identity = json_copy(place);
    json_t *axes = json_copy(point);

    json_object_update_missing(axes, json_object_get(reading, "axes"));
    json_object_set_new(identity, "axes", axes);
    json_object_set(identity, "name", json_object_get(reading, "name"));
    json_put_text(identity, "metric", json_text_or(reading, "metric", "time"));
    g_autofree char *key = label_key(identity);
    if (json_object_get(excerpts, key))
        return json_object_get(excerpts, key);
    json_object_set(identity, "parameters", json_object_get(reading, "parameters"));
    sweeps_merge_parameters(identity);
    g_autofree char *with_parameters = label_key(identity);
    return json_object_get(excerpts, with_parameters);
}

static void share_visit(const json_t *excerpts, json_t *place, gint64 task, size_t round,
                        const json_t *visit)
{
    json_t *point = json_object_get(visit, "point");

    for (Side side = LEGACY; side <= CANDIDATE; side++) {
        json_each (reading, round_readings(visit, side)) {
            json_t *excerpt = excerpt_of(excerpts, place, point, reading);
            if (!excerpt || json_integer_or(excerpt, "task", task) != task)
                continue;
            json_put_integer(excerpt, "task", task);
            json_t *visits = json_object_get(excerpt, "visits");
            json_t *last = json_array_get(visits, json_array_size(visits) - 1);
            if (!last || json_integer_value(json_array_get(last, 0)) != (json_int_t)round) {
                last = json_pack("[I {sO s[] s[]}]", (json_int_t)round, "point", point, "legacy",
                                 "candidate");
                json_array_append_new(visits, last);
            }
            json_array_append(round_readings(json_array_get(last, 1), side), reading);
        }
    }
}

static json_t *with_none(const json_t *object, const char *key)
{
    json_t *copy = json_copy((json_t *)object);

    json_object_set_new(copy, key, json_array());
    return copy;
}

bool report_index_is_large(const json_t *report)
{
    return json_array_size(json_object_get(report, "cases")) >= LARGE_CASES;
}

/* Evidence shows no case's work, and only counts those that are unchanged. */
static json_t *brief_of(const json_t *report)
{
    static const char *const counted_by[] = {"comparison", "target",    "device", "verdict",
                                             "ratio",      "search",    "counts", "secondary",
                                             "high",       "threshold", "bound"};
    json_t *brief = with_none(report, "cases");
    RemarkedRows remarked = remarks_rows(report);

    json_each (row, json_object_get(report, "cases")) {
        bool is_counted = json_text_is(row, "verdict", "unchanged") &&
                          row != remarked.whole_command && row != remarked.most_tolerance;
        json_t *copy = is_counted ? json_object() : json_copy(row);
        for (size_t i = 0; i < G_N_ELEMENTS(counted_by); i++)
            json_object_set(copy, counted_by[i], json_object_get(row, counted_by[i]));
        json_object_del(copy, "details");
        json_object_del(copy, "roofline");
        json_array_append_new(json_object_get(brief, "cases"), copy);
    }
    return brief;
}

json_t *report_index_split(const json_t *report, const json_t *tasks)
{
    g_autoptr(json_t) by_identity = json_object();
    json_t *rounds = json_array(), *keys = json_array(), *excerpts = json_array();

    json_each (row, json_object_get(report, "cases")) {
        g_autofree char *identity = label_key(row);
        g_autofree char *key = page_case_key(row);
        json_array_append_new(keys, json_string(key));
        if (json_object_get(by_identity, identity))
            continue;
        json_t *excerpt = excerpt_new(report, row, key);
        json_object_set(by_identity, identity, excerpt);
        json_array_append_new(excerpts, excerpt);
    }
    json_each (task, tasks) {
        json_t *own = json_array();
        json_array_append_new(rounds, own);
        json_each (round, json_object_get(task, "rounds")) {
            g_autoptr(json_t) place = json_pack("{ss? ss?}", "target", json_text(task, "target"),
                                                "comparison", json_text(round, "comparison"));
            json_each (visit, json_object_get(round, "visits"))
                share_visit(by_identity, place, (gint64)task_index, round_index, visit);
            json_array_append_new(own, with_none(round, "visits"));
        }
    }
    return json_pack("{so so* so so so}", "report", with_none(report, "cases"), "brief",
                     report_index_is_large(report) ? brief_of(report) : NULL, "rounds", rounds,
                     "keys", keys, "excerpts", excerpts);
}

void report_index_join(json_t *rounds, const json_t *visits)
{
    json_each (pair, visits) {
        json_t *round = json_array_get(rounds, (size_t)json_integer_value(json_array_get(pair, 0)));
        json_array_append(json_object_get(round, "visits"), json_array_get(pair, 1));
    }
}
