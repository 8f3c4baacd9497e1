#include "core/project/shell_words.h"

#include <string.h>

enum { MAX_DEPTH = 3, MAX_FORMS = 1000 };

/* A comment, a word with its quotes, or what ends a command. */
#define TOKEN                                                                                      \
    "#[^\\n]*|(?:[^\\s;&|()<>`'\"\\\\]++|\\\\.|'[^']*+'|\"(?:[^\"\\\\]++|\\\\.)*+\")++|[;&|()`"    \
    "\\n]"

static char *replaced(const char *text, const char *old, const char *new)
{
    GString *copy = g_string_new(text);

    g_string_replace(copy, old, new, 0);
    return g_string_free(copy, false);
}

static gboolean fill_variable(const GMatchInfo *match, GString *result, void *env)
{
    g_autofree char *whole = g_match_info_fetch(match, 0);
    g_autofree char *name = g_match_info_fetch(match, 1);

    g_string_append(result, g_str_equal(name, "PWD") || g_str_equal(name, "pwd")
                                ? "."
                                : json_text_or(env, name, whole));
    return false;
}

static void add_value(json_t *values, const json_t *value)
{
    g_autofree char *text = json_is_string(value) ? NULL : json_to_line(value);
    json_object_set_new(values, text ? text : json_string_value(value), json_true());
}

/* A set of what `words`, also a set, become with each value of the axis. */
static json_t *with_axis(json_t *words, const char *axis, const Job *job)
{
    g_autofree char *slot = g_strconcat("{", axis, "}", NULL);
    g_autoptr(json_t) values = json_object();
    json_t *forms = json_object(), *unused;
    const char *word, *value;

    json_each (one, json_object_get(job->axes, axis))
        add_value(values, one);
    json_each (point, job->points)
        add_value(values, json_object_get(point, axis));
    json_object_foreach (words, word, unused) {
        json_object_foreach (values, value, unused) {
            if (json_object_size(forms) == MAX_FORMS)
                return forms;
            g_autofree char *form = replaced(word, slot, value);
            json_object_set_new(forms, form, json_true());
        }
    }
    return forms;
}

static void add_word(json_t *words, const char *word, const Job *job)
{
    json_t *forms = json_pack("{sb}", word, true), *unused;
    g_autoptr(json_t) axes = json_object();
    const char *key;

    json_object_update(axes, job->axes);
    json_object_update(axes, json_array_get(job->points, 0));
    json_object_foreach (axes, key, unused) {
        g_autofree char *slot = g_strconcat("{", key, "}", NULL);
        if (!strstr(word, slot))
            continue;
        g_autoptr(json_t) before = forms;
        forms = with_axis(before, key, job);
    }
    json_object_foreach (forms, key, unused)
        json_array_append_new(words, json_string(key));
    json_decref(forms);
}

static json_t *begin_command(json_t *commands, const char *dir)
{
    json_t *command = json_pack("{ss s[]}", "dir", dir, "words");

    json_array_append_new(commands, command);
    return command;
}

static char *dir_after(const json_t *command)
{
    const json_t *words = json_object_get(command, "words");
    const char *target = json_string_value(json_array_get(words, 1));
    bool moves = target && g_strcmp0(json_string_value(json_array_get(words, 0)), "cd") == 0;

    return g_canonicalize_filename(moves ? target : ".", json_text(command, "dir"));
}

static void read_script(json_t *commands, const char *script, const char *dir, const Job *job,
                        int depth)
{
    g_autoptr(GRegex) tokens = g_regex_new(TOKEN, G_REGEX_DOTALL, 0, NULL);
    g_autoptr(json_t) outer_dirs = json_array(); /* of the subshells that are open */
    g_autoptr(GMatchInfo) match = NULL;
    json_t *command = begin_command(commands, dir);

    for (g_regex_match(tokens, script, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *token = g_match_info_fetch(match, 0);
        g_autofree char *word = strchr("#;&|()`\n", *token) ? NULL : g_shell_unquote(token, NULL);

        if (word && *word)
            add_word(json_object_get(command, "words"), word, job);
        if (word && strpbrk(word, " (") && depth < MAX_DEPTH)
            read_script(commands, word, json_text(command, "dir"), job, depth + 1);
        if (word)
            continue;
        g_autofree char *next = dir_after(command);
        size_t open = json_array_size(outer_dirs);
        bool closes = *token == ')' && open > 0;
        command = begin_command(
            commands, closes ? json_string_value(json_array_get(outer_dirs, open - 1)) : next);
        if (closes)
            json_array_remove(outer_dirs, open - 1);
        if (*token == '(')
            json_array_append_new(outer_dirs, json_string(next));
    }
}

json_t *shell_words_read(const char *script, const Job *job)
{
    g_autoptr(GRegex) variable = g_regex_new("\\$(?|(\\w+)|\\{(\\w+)\\}|\\((pwd)\\))", 0, 0, NULL);
    g_autofree char *filled =
        g_regex_replace_eval(variable, script, -1, 0, 0, fill_variable, job->env, NULL);
    json_t *commands = json_array();

    read_script(commands, filled, "/", job, 0);
    return commands;
}

char *shell_words_path(const json_t *command, const char *word)
{
    const char *equals = strchr(word, '=');
    const char *value = equals ? equals + 1 : word;
    g_autofree char *rooted = g_canonicalize_filename(value, json_text(command, "dir"));

    /* What lies outside the checkout keeps its slash, and so is equal to no path in it. */
    return g_strdup(rooted + !g_path_is_absolute(value));
}
