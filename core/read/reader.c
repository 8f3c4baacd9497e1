#include "core/read/reader.h"

#include <string.h>

#include "core/read/decode.h"
#include "core/read/formats.h"
#include "core/read/meaning.h"
#include "core/read/unread.h"

/* In the order in which they are tried: the more that a reader accepts, the later it comes. Each
 * gets what the earlier ones have left. */
static const struct {
    const char *name; /* NULL for all of json_formats */
    TextReader read;
    bool guessed; /* is tried without being asked for */
} readers[] = {
    {"json-lines", json_lines_read, true},     {NULL, json_documents_read, true},
    {"gbench-csv", gbench_csv_read, true},     {"nvbench-csv", nvbench_csv_read, true},
    {"cutlass-csv", cutlass_read, true},       {"gbench-console", gbench_console_read, true},
    {"triton-table", triton_table_read, true}, {"csv", plain_csv_read, true},
    {"triton-csv", plain_csv_read, false},     {"pattern", pattern_read, false},
};

static const struct {
    const char *sign, *tool, *flag, *format;
} consoles[] = {
    {"  Time (mean ", "hyperfine", "--export-json", "hyperfine"},
    {"  Time (abs ", "hyperfine", "--export-json", "hyperfine"},
    {"Name (time in ", "pytest-benchmark", "--benchmark-json", "pytest-benchmark"},
    {"OPS: Operations Per Second", "pytest-benchmark", "--benchmark-json", "pytest-benchmark"},
    {"| Samples |", "NVBench", "--json", "nvbench"},
    {"# Benchmark Results", "NVBench", "--json", "nvbench"},
};

GStrv reader_names(void)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();

    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        if (readers[i].name)
            g_strv_builder_add(names, readers[i].name);
    }
    for (const JsonFormat *const *format = json_formats; *format; format++)
        g_strv_builder_add(names, (*format)->name);
    g_strv_builder_add(names, READER_WALL_TIME);
    return g_strv_builder_end(names);
}

static int console_of(const char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(consoles); i++) {
        if (strstr(text, consoles[i].sign))
            return (int)i;
    }
    return -1;
}

const char *reader_export_flag(const char *text)
{
    int console = console_of(text);
    return console < 0 ? NULL : consoles[console].flag;
}

static bool is_json_format(const char *name)
{
    for (const JsonFormat *const *format = json_formats; *format; format++) {
        if (g_str_equal((*format)->name, name))
            return true;
    }
    return false;
}

static bool is_tried(size_t i, const char *chosen, const char *text)
{
    if (chosen)
        return readers[i].name ? g_str_equal(readers[i].name, chosen) : is_json_format(chosen);
    /* A report for people has enough commas to pass for a table. */
    return readers[i].guessed && (readers[i].read != plain_csv_read || console_of(text) < 0);
}

/* The names and axes of the cases that were read. */
static char *names_of(const Results *results)
{
    GString *names = g_string_new(NULL);

    for (guint i = 0; i < results->cases->len; i++) {
        const Result *result = results->cases->pdata[i];
        g_autofree char *axes = result->axes ? json_to_line(result->axes) : NULL;

        g_string_append_printf(names, "%s %s\n", result->name, axes ? axes : "");
    }
    return g_string_free(names, false);
}

/* Results that no reader took must not be dropped because others were found. Many benchmarks also
 * print their cases as a table for people. */
static void check_rest(Results *results, const char *rest)
{
    int console = console_of(rest);
    const char *option = read_option_name(results->options, "reader");

    if (console >= 0 && strstr(results->format, consoles[console].format))
        return;
    size_t line = unread_structured_line(rest, "");
    g_autofree char *names = line ? names_of(results) : NULL;
    size_t other = line ? unread_structured_line(rest, names) : 0;
    if (console >= 0 && unread_has_results(rest))
        results_fail(results,
                     "it also has %s's report for people, which cannot be read; use `%s` for that",
                     consoles[console].tool, consoles[console].flag);
    else if (other)
        results_fail(
            results,
            "line %zu looks like the result of a further case, in no format that benchfarm knows. "
            "Print it like the others, or set %s to the one format to read: %s",
            other, option, results->format);
    else if (line)
        results_warn(results,
                     "Line %zu looks like results in no format that benchfarm knows. They are "
                     "taken to repeat the cases that were read, and are "
                     "not compared. If that is right, set %s to the format that is: %s.",
                     line, option, results->format);
}

static void read_text(Results *results, char *text)
{
    const char *chosen = results->options->reader;

    for (size_t i = 0; i < G_N_ELEMENTS(readers) && !results->error; i++) {
        if (!is_tried(i, chosen, text))
            continue;
        const char *before = results->format;
        if (readers[i].read(results, text) && results->format == before && readers[i].name)
            results_add_format(results, readers[i].name);
        if (!chosen && !readers[i].name)
            json_lines_refuse_rest(results, text);
        if (results->error && before)
            g_prefix_error(&results->error, "besides %s (which %s can choose alone), ", before,
                           read_option_name(results->options, "reader"));
    }
    if (results->format && !chosen && !results->error)
        check_rest(results, text);
}

Results *reader_read(const char *bytes, size_t size, const ReadOptions *options, GError **error)
{
    if (size > READER_MAX_BYTES)
        return bf_fail_null(error, BF_ERROR_INPUT, "it is larger than the limit of %d MiB",
                            READER_MAX_BYTES >> 20);
    g_autoptr(Results) results = NULL;
    g_autoptr(Results) next = results_new(options);

    do {
        g_autofree char *text = decode_text(bytes, size);

        results_free(results);
        results = next;
        next = results_new(options);
        read_text(results, text);
    } while (!results->error && meaning_overrule(results, next));
    if (results->format)
        results_finish(results);
    if (!results->error)
        return g_steal_pointer(&results);
    g_propagate_error(error, g_steal_pointer(&results->error));
    return NULL;
}

static const char *container_of(const char *bytes, size_t size)
{
    static const char *const magic[][2] = {
        {"\x1f\x8b", "compressed with gzip; unpack it first"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"},
        {"\xfd"
         "7zXZ",
         "compressed with xz; unpack it first"},
        {"PK\x03\x04", "a zip archive or a workbook; unpack it, or save it as CSV"},
        {"version https://git-lfs", "a Git LFS pointer; run `git lfs pull`"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(magic); i++) {
        if (size >= strlen(magic[i][0]) && memcmp(bytes, magic[i][0], strlen(magic[i][0])) == 0)
            return magic[i][1];
    }
    return NULL;
}

char *reader_explain(const char *bytes, size_t size, const ReadOptions *options)
{
    g_autofree char *text = g_strstrip(decode_text(bytes, size));
    const char *container = container_of(bytes, size);
    int console = console_of(text);

    if (container || !*text)
        return g_strconcat("it is ", container ? container : "empty", NULL);
    if (options->pattern)
        return g_strdup_printf("no line of it matches %s", read_option_name(options, "pattern"));
    if (options->reader)
        return g_strdup_printf("it has no results in the format %s, which %s names",
                               options->reader, read_option_name(options, "reader"));
    if (console >= 0)
        return g_strdup_printf(
            "it is %s's report for people; add `%s results.json` to that command, and %s",
            consoles[console].tool, consoles[console].flag,
            options->from_job ? "name the file in \"results.file\"" : "read that file");
    return g_strdup_printf(
        "it is in no format that benchfarm knows. Print lines such as {\"case\": \"small\", "
        "\"value\": 12.5, \"unit\": \"us\"} or a CSV table with a header, or give a regular "
        "expression in %s",
        read_option_name(options, "pattern"));
}
