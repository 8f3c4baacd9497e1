#include "core/page/parts.h"

#include <string.h>

#include "core/report/label.h"

const char *part_words(Page *page, const char *verdict)
{
    if (!verdict || !strchr(verdict, '_'))
        return verdict;
    return html_keep(page, g_strdelimit(g_strdup(verdict), "_", ' '));
}

const char *part_tone(const char *verdict)
{
    static const char *const tones[][2] = {
        {"unchanged", "v-same"},     {"regression", "v-worse"},   {"improvement", "v-better"},
        {"inconclusive", "v-open"},  {"no_regression", "v-fine"}, {"wrong_output", "v-wrong"},
        {"failed", "v-failed"},      {"not_run", "v-failed"},     {"added", "v-added"},
        {"removed", "v-removed"},    {"running", "v-busy"},       {"active", "v-busy"},
        {"open", "v-worse"},         {"fixed", "v-fine"},         {"accepted", "v-same"},
        {"online", "v-fine"},        {"offline", "v-failed"},     {"done", "v-fine"},
        {"quarantined", "v-failed"}, {"unavailable", "v-open"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(tones); i++) {
        if (g_strcmp0(verdict, tones[i][0]) == 0)
            return tones[i][1];
    }
    return "v-idle";
}

void part_pill(Page *page, const char *verdict)
{
    if (verdict && *verdict)
        html_put(page, "<span class=\"pill %s\">%.40s</span>", part_tone(verdict),
                 part_words(page, verdict));
}

const char *part_run_word(const json_t *run)
{
    if (json_text(run, "cancelled") &&
        (json_text_is(run, "verdict", "not_run") || !json_text(run, "verdict")))
        return "cancelled";
    return json_text_or(run, "verdict", json_text_or(run, "state", "unknown"));
}

void part_hero(Page *page, const char *verdict, const char *headline)
{
    html_put(page,
             "<div id=\"hero\" class=\"%s\"><h1 id=\"verdict\" data-verdict=\"%.40s\">%.40s</h1>\n"
             "<p id=\"headline\">%s</p>\n",
             g_strcmp0(verdict, "unchanged") ? part_tone(verdict) : "v-fine", verdict,
             part_words(page, verdict), html_clip(page, headline, SENTENCE_CHARS));
}

void part_trail(Page *page, const char *const *pairs)
{
    html_put(page, "<nav class=\"trail\" aria-label=\"Where this is\">");
    for (; *pairs; pairs += 2) {
        if (!*pairs[0])
            continue;
        html_put(page, "<span>");
        part_link(page, pairs[1], html_clip(page, pairs[0], 80));
        html_put(page, "</span>");
    }
    html_put(page, "</nav>\n");
}

void part_section(Page *page, const char *id, const char *title, const char *note)
{
    html_put(page, "<section id=\"%s\"><h2>%s</h2>\n", id, title);
    if (note)
        html_put(page, "<p class=\"note\">%s</p>\n", note);
}

void part_table(Page *page, const char *id, const char *classes, const char *headings)
{
    g_auto(GStrv) names = g_strsplit(headings, "|", -1);

    html_put(page, "<div class=\"scroll\"><table class=\"%s\"", classes);
    if (id)
        html_put(page, " id=\"%s\"", id);
    html_put(page, "><thead><tr>");
    for (char **name = names; *name; name++)
        html_put(page, **name == '>' ? "<th class=\"r\">%s</th>" : "<th>%s</th>",
                 *name + (**name == '>'));
    html_put(page, "</tr></thead><tbody>\n");
}

void part_table_end(Page *page)
{
    html_put(page, "</tbody></table></div>\n");
}

void part_link(Page *page, const char *href, const char *text)
{
    if (href && !page->site->standalone)
        html_put(page, "<a href=\"%s\">%s</a>", href, text);
    else
        html_put(page, "%s", text);
}

void part_fact(Page *page, const char *name, const char *value)
{
    if (value && *value)
        html_put(page, "<div><dt>%s</dt><dd>%s</dd></div>", name,
                 html_clip(page, value, SENTENCE_CHARS));
}

void part_time(Page *page, const char *iso)
{
    g_autoptr(GDateTime) time = iso ? g_date_time_new_from_iso8601(iso, NULL) : NULL;
    g_autoptr(GDateTime) utc = time ? g_date_time_to_utc(time) : NULL;

    if (utc)
        html_put(page, "<time datetime=\"%s\">%s</time>", iso,
                 html_keep(page, g_date_time_format(utc, "%F %H:%M UTC")));
}

void part_commit(Page *page, const json_t *revision)
{
    const char *commit = json_text_or(revision, "commit", "");
    const char *url = json_text_or(revision, "url", "");

    if (!g_str_has_prefix(url, "https://") && !g_str_has_prefix(url, "http://"))
        url = html_format(page, "/search?q=%s", html_segment(page, commit));
    if (page->site->standalone || !*commit)
        html_put(page, "<code>%.12s</code>", commit);
    else
        html_put(page, "<a href=\"%s\"><code>%.12s</code></a>", url, commit);
    html_put(page, " %s%s", html_clip(page, json_text(revision, "subject"), LABEL_CHARS),
             json_flag(revision, "dirty") ? ", with uncommitted changes" : "");
}

void part_left_out(Page *page, size_t shown, size_t total, const char *noun, const char *where)
{
    if (shown < total)
        html_put(page, "<p class=\"note\">This shows %s of %s. %s</p>\n",
                 html_count(page, shown, ""), html_count(page, total, noun), where);
}

void part_pruned(Page *page)
{
    html_put(page, "<p class=\"notice v-idle\">This run's slices, logs and traces were removed "
                   "because of its age. Its results are kept.</p>\n");
}

const char *part_path(Page *page, const char *collection, const char *id)
{
    return id && *id ? html_format(page, "/%s/%s", collection, html_segment(page, id)) : NULL;
}

const char *part_case_path(Page *page, const char *run, const char *key, const char *rest)
{
    if (!run || !*run || !key || !*key)
        return NULL;
    return html_keep(page, g_strconcat("/runs/", html_segment(page, run), "/cases/",
                                       html_segment(page, key), rest, NULL));
}

const char *part_pull_path(Page *page, const json_t *origin)
{
    const char *project = part_path(page, "projects", json_text(origin, "project"));
    const char *number = part_path(page, "pulls", html_member(page, origin, "pull"));

    return project && number ? html_format(page, "%s%s", project, number) : NULL;
}

const char *part_label(Page *page, const json_t *row)
{
    return html_clip(page, html_keep(page, label_case(row)), LABEL_CHARS);
}

static const char *const *comparison_words(const json_t *row)
{
    /* Its name, tag, title, and title in a calibration. */
    static const char *const table[][4] = {
        {"commits", "commits", "Candidate commit against legacy commit", "The code against itself"},
        {"commits:candidate", "candidate variant", "The candidate variant across the two commits",
         "The candidate variant against itself"},
        {"commits:legacy", "legacy variant", "The legacy variant across the two commits",
         "The legacy variant against itself"},
        {"variants", "variants", "Candidate variant against legacy variant", NULL},
        {"tuned", "tuned", "The tuned value against the baseline", NULL},
        {"files", "files", "The second file (candidate) against the first (legacy)", NULL},
    };
    const char *name = json_text(row, "comparison");

    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        if (g_strcmp0(name, table[i][0]) == 0)
            return table[i];
    }
    return NULL;
}

const char *part_comparison_tag(const json_t *row)
{
    const char *const *words = comparison_words(row);
    return words ? words[1] : json_text_or(row, "comparison", "");
}

const char *part_comparison(const json_t *report, const json_t *row)
{
    const char *const *words = comparison_words(row);

    if (!words)
        return json_text_or(row, "comparison", "");
    return json_flag(report, "calibration") && words[3] ? words[3] : words[2];
}
