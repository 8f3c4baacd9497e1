#include "coordinator/store/sql/db_json.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Each function starts at `*at`, and leaves that after what it has read. */

static char next_token(const char **at)
{
    while (**at == ',' || **at == ':' || g_ascii_isspace(**at))
        ++*at;
    return **at;
}

/* Returns whether the string has no escapes. */
static bool pass_string(const char **at)
{
    bool plain = true;

    for (++*at; *(*at += strcspn(*at, "\"\\")) == '\\'; *at += 2)
        plain = false;
    ++*at;
    return plain;
}

static json_t *read_string(const char **at)
{
    const char *start = *at;
    bool plain = pass_string(at);
    size_t size = (size_t)(*at - start);

    return plain ? json_stringn_nocheck(start + 1, size - 2)
                 : json_loadb(start, size, JSON_DECODE_ANY, NULL);
}

static json_t *read_number(const char **at)
{
    const char *start = *at;
    char *end;

    errno = 0;
    long long whole = strtoll(start, &end, 10);
    json_t *number = errno || *end == '.' || *end == 'e' || *end == 'E'
                         ? json_real(g_ascii_strtod(start, &end))
                         : json_integer(whole);
    *at = end;
    return number;
}

static json_t *read_value(const char **at);

static json_t *read_array(const char **at)
{
    json_t *array = json_array();

    for (++*at; next_token(at) != ']';)
        json_array_append_new(array, read_value(at));
    ++*at;
    return array;
}

static json_t *read_object(const char **at)
{
    json_t *object = json_object();

    for (++*at; next_token(at) != '}';) {
        const char *start = *at;
        bool plain = pass_string(at);
        size_t size = (size_t)(*at - start) - 2;
        char short_key[64];

        if (plain && size < sizeof short_key) {
            memcpy(short_key, start + 1, size);
            short_key[size] = '\0';
            json_object_set_new_nocheck(object, short_key, read_value(at));
        } else {
            g_autoptr(json_t) key = read_string(&start);
            json_object_set_new_nocheck(object, json_string_value(key), read_value(at));
        }
    }
    ++*at;
    return object;
}

static json_t *read_value(const char **at)
{
    switch (next_token(at)) {
    case '{':
        return read_object(at);
    case '[':
        return read_array(at);
    case '"':
        return read_string(at);
    case 'n':
        *at += strlen("null");
        return json_null();
    case 't':
        *at += strlen("true");
        return json_true();
    case 'f':
        *at += strlen("false");
        return json_false();
    default:
        return read_number(at);
    }
}

json_t *db_json_read(const char *text)
{
    return read_value(&text);
}
