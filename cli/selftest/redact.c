#include "cli/selftest/selftest.h"

#include <stdlib.h>
#include <string.h>

/* Shorter values, such as "1", would blot out innocent text. */
enum { SHORTEST_SECRET = 6 };

#define SECRET_NAMES "TOKEN|SECRET|PASS|KEY|CREDENTIAL|AUTH|COOKIE|DATABASE|PROXY|_URL$"
#define SENTENCES                                                                                  \
    (const char *[])                                                                               \
    {                                                                                              \
        "summary", "log", "toolchain", "warnings", "config", NULL                                  \
    }

typedef struct {
    GRegex *pattern;
    const char *replacement;
} Rule;

static void add_pattern(GArray *rules, const char *pattern, const char *replacement)
{
    Rule rule = {g_regex_new(pattern, 0, 0, NULL), replacement};

    if (rule.pattern)
        g_array_append_val(rules, rule);
}

/* `format` has the place of the literal `text`. */
static void add_text(GArray *rules, const char *format, const char *text, const char *replacement)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    g_autofree char *literal = g_regex_escape_string(valid, -1);
    g_autoptr(GString) pattern = g_string_new(format);

    g_string_replace(pattern, "%s", literal, 1);
    if (strlen(valid) > 1)
        add_pattern(rules, pattern->str, replacement);
}

static void add_folder(GArray *rules, const char *path, const char *replacement)
{
    g_autofree char *real = path ? realpath(path, NULL) : NULL;

    add_text(rules, "(?<![\\w/.$])%s(?![\\w-])", path, replacement);
    add_text(rules, "(?<![\\w/.$])%s(?![\\w-])", real, replacement);
}

static void add_secrets(GArray *rules)
{
    g_auto(GStrv) names = g_listenv();

    for (char **name = names; *name; name++) {
        const char *value = g_getenv(*name);
        if (!value || !g_regex_match_simple(SECRET_NAMES, *name, G_REGEX_CASELESS, 0))
            continue;
        /* Only some lines of a long one may be in a log's end. */
        g_auto(GStrv) lines = g_strsplit(value, "\n", -1);
        for (char **line = lines; *line; line++) {
            if (strlen(*line) >= SHORTEST_SECRET)
                add_text(rules, "%s", *line, "<secret>");
        }
    }
    add_pattern(rules, "(?<=://)[^/\\s@]+(?=@)", "<secret>");
}

static void apply(const GArray *rules, json_t *value, bool is_sentence)
{
    const char *key;
    json_t *member;

    json_object_foreach (value, key, member)
        apply(rules, member, g_strv_contains(SENTENCES, key));
    json_each (item, value)
        apply(rules, item, is_sentence);
    for (guint i = 0; is_sentence && json_is_string(value) && i < rules->len; i++) {
        const Rule *rule = &g_array_index(rules, Rule, i);
        g_autofree char *text = g_regex_replace_literal(rule->pattern, json_string_value(value), -1,
                                                        0, rule->replacement, 0, NULL);
        json_string_set(value, text ? text : "");
    }
}

/* A folder comes before those that may hold it, and names come last, since paths may hold them. */
void selftest_redact(const Selftest *test)
{
    static const char word[] = "(?<![\\w<$-])%s(?![\\w>-])";
    g_autoptr(GArray) rules = g_array_new(false, false, sizeof(Rule));
    g_autofree char *root = files_install_root();
    g_autofree char *current = g_get_current_dir();
    const char *host = g_get_host_name();
    g_autofree char *short_host = g_strndup(host, strcspn(host, "."));

    add_secrets(rules);
    add_folder(rules, test->task.cache_dir, "$CACHE");
    add_folder(rules, root, "$BENCHFARM_ROOT");
    add_folder(rules, current, "$PWD");
    add_folder(rules, g_get_home_dir(), "$HOME");
    add_folder(rules, g_getenv("TMPDIR"), "$TMPDIR");
    add_pattern(rules, "/(home|Users|users)/[^/\\s:'\"]+", "$HOME");
    if (!json_text_is(test->device, "vendor", "host"))
        add_text(rules, word, json_text(test->device, "id"), "<device>");
    add_text(rules, word, host, "<host>");
    add_text(rules, word, short_host, "<host>");
    add_text(rules, word, g_get_user_name(), "<user>");

    apply(rules, test->report, false);
    for (guint i = 0; i < rules->len; i++)
        g_regex_unref(g_array_index(rules, Rule, i).pattern);
}
