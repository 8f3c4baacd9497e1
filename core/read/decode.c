#include "core/read/decode.h"

#include <string.h>

#define ESCAPE '\033'
#define STAMP "0000-00-00T00:00:00.0000000Z "

enum { MAX_STAMP_OFFSET = 200 };

/* Without a byte-order mark, the first characters give it away. */
static const char *utf16_kind(const char *bytes, size_t size)
{
    if (size < 4)
        return NULL;
    if (memcmp(bytes, "\xff\xfe", 2) == 0 || (bytes[0] && !bytes[1] && bytes[2] && !bytes[3]))
        return "UTF-16LE";
    if (memcmp(bytes, "\xfe\xff", 2) == 0 || (!bytes[0] && bytes[1] && !bytes[2] && bytes[3]))
        return "UTF-16BE";
    return NULL;
}

/* Returns the byte after the sequence that starts at `at`. None reaches past its line. */
static const char *skip_escape(const char *at, const char *end)
{
    at++;
    if (at < end && *at == ']') {
        while (at < end && *at != '\a' && *at != ESCAPE && *at != '\n')
            at++;
        return at;
    }
    bool control = at < end && *at == '[';
    at += control;
    while (at < end && *at >= ' ' && *at <= (control ? '?' : '/'))
        at++;
    return at + (at < end && *at >= '0' && *at <= '~');
}

static bool is_stamp(const char *at, const char *end)
{
    for (const char *shape = STAMP; *shape; shape++, at++) {
        if (at == end || (*shape == '0' ? !g_ascii_isdigit(*at) : *at != *shape))
            return false;
    }
    return true;
}

/* GitHub Actions starts each line with a time, and `gh run view` puts the job and the step before
 * it. */
static const char *skip_stamp(const char *line, const char *end)
{
    const char *at = line;

    for (int tabs = 0; tabs < 2 && !is_stamp(at, end); at++) {
        if (at == end || *at == '\n' || at - line > MAX_STAMP_OFFSET)
            return line;
        tabs += *at == '\t';
    }
    return is_stamp(at, end) && (at == line || at[-1] == '\t') ? at + strlen(STAMP) : line;
}

static const char *take_wide(GString *text, const char *at, const char *end)
{
    gunichar c = g_utf8_get_char_validated(at, MIN(end - at, 6));
    bool valid = g_unichar_validate(c);

    if (!valid)
        c = (guchar)*at;
    if (c == 0xa0 || c == 0x202f) /* spaces that do not break */
        g_string_append_c(text, ' ');
    else if (c > 0xa0 && c != 0xfeff)
        g_string_append_unichar(text, c);
    return valid ? g_utf8_next_char(at) : at + 1;
}

char *decode_text(const char *bytes, size_t size)
{
    const char *kind = utf16_kind(bytes, size);
    gsize read, converted_size;
    g_autofree char *converted =
        kind ? g_convert(bytes, (gssize)size, "UTF-8", kind, &read, &converted_size, NULL) : NULL;
    const char *at = converted ? converted : bytes, *end = at + (converted ? converted_size : size);
    GString *text = g_string_sized_new((size_t)(end - at));

    while (at < end) {
        const char *start =
            !text->len || text->str[text->len - 1] == '\n' ? skip_stamp(at, end) : at;

        for (at = start; at < end && ((*at >= ' ' && *at <= '~') || *at == '\t');)
            at++;
        g_string_append_len(text, start, at - start);
        if (at == end)
            break;
        if (*at == ESCAPE) {
            at = skip_escape(at, end);
        } else if ((guchar)*at >= 0x80) {
            at = take_wide(text, at, end);
        } else {
            bool ends_line =
                *at == '\n' || (*at == '\r' && !(at + 1 < end && (at[1] == '\n' || at[1] == '\r')));
            if (ends_line)
                g_string_append_c(text, '\n');
            at++;
        }
    }
    return g_string_free(text, false);
}

Lines lines_of(const char *text)
{
    return (Lines){.text = text, .line = g_string_new(NULL)};
}

bool lines_next(Lines *lines)
{
    const char *start = lines->text + lines->next, *end = strchrnul(start, '\n');

    if (!*start)
        return false;
    g_string_append_len(g_string_truncate(lines->line, 0), start, end - start);
    lines->whole = *end == '\n';
    lines->start = lines->next;
    lines->next += lines->line->len + lines->whole;
    lines->number++;
    return true;
}

void blank_out(char *start, const char *end)
{
    for (; start < end; start++)
        *start = *start == '\n' ? '\n' : ' ';
}

void lines_blank_out(const Lines *lines, char *text)
{
    blank_out(text + lines->start, text + lines->next);
}

void lines_clear(Lines *lines)
{
    g_string_free(lines->line, true);
}

void line_words(char *line, GPtrArray *words)
{
    char *rest = NULL;

    g_ptr_array_set_size(words, 0);
    for (char *word = strtok_r(line, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest))
        g_ptr_array_add(words, word);
}

size_t line_number_at(const char *text, const char *at)
{
    size_t number = 1;

    for (; text < at; text++)
        number += *text == '\n';
    return number;
}
