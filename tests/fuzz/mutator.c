/* Mutates an input that is JSON as a tree, since few changes to its bytes would leave it JSON. */
#include <string.h>

#include "core/base/json.h"
#include "tests/fuzz/libfuzzer.h"

enum { TEXT_BYTES = 2000, MOST_CHANGES = 4 };

static const char awkward_values[] =
    "[null, true, false, 0, -1, 1, 2, 0.0, -0.5, 1e-320, 1e-300, 1e308, -1e308, 2147483647,"
    " 2147483648, 4294967296, 9223372036854775807, -9223372036854775808, [], {}, [null], [[]],"
    " [{}], \"\", \"\\n\", \"%s%n\", \"../..\", \"\\u00e9\\ud83d\\ude00\", \"\\\"'>" FUZZ_MARKUP
    "\"]";

typedef struct {
    json_t *parent, *value;
    const char *key; /* NULL in an array */
    size_t index;
} Place;

static void list_places(json_t *parent, GArray *places)
{
    const char *key;
    json_t *member;

    json_each (item, parent) {
        g_array_append_vals(places, &(Place){parent, item, NULL, item_index}, 1);
        list_places(item, places);
    }
    json_object_foreach (parent, key, member) {
        g_array_append_vals(places, &(Place){parent, member, key, 0}, 1);
        list_places(member, places);
    }
}

static size_t below(GRand *random, size_t count)
{
    return (size_t)g_rand_int_range(random, 0, (gint32)count);
}

static json_t *awkward(GRand *random)
{
    static json_t *values;

    values = values ? values : json_loads(awkward_values, 0, NULL);
    return json_deep_copy(json_array_get(values, below(random, json_array_size(values))));
}

static json_t *nudged(const json_t *value, GRand *random)
{
    char text[TEXT_BYTES];

    if (json_is_integer(value))
        return json_integer(json_integer_value(value) ^ (1 << below(random, 4)));
    if (json_is_real(value))
        return json_real(json_real_value(value) * g_rand_double_range(random, 0, 2));
    if (!json_is_string(value))
        return awkward(random);
    g_strlcpy(text, json_string_value(value), sizeof text);
    size_t size = LLVMFuzzerMutate((uint8_t *)text, strlen(text), sizeof text);
    return json_stringn(text, strnlen(text, size));
}

/* Takes `value`, which may be NULL. */
static void put(Place place, json_t *value)
{
    if (place.key)
        json_object_set_new(place.parent, place.key, value);
    else
        json_array_set_new(place.parent, place.index, value);
}

static void change(json_t *root, GRand *random)
{
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(Place));

    list_places(root, places);
    if (places->len == 0)
        return;
    Place place = g_array_index(places, Place, below(random, places->len));
    Place other = g_array_index(places, Place, below(random, places->len));
    size_t how = below(random, 8);

    if (how < 3)
        put(place, awkward(random));
    else if (how < 5)
        put(place, nudged(place.value, random));
    else if (how == 5)
        put(place, json_deep_copy(other.value));
    else if (how == 6 && place.key)
        json_object_del(place.parent, place.key);
    else if (how == 6)
        json_array_remove(place.parent, place.index);
    else if (place.key)
        json_object_set_new(place.parent, other.key, json_deep_copy(other.value));
    else
        json_array_insert_new(place.parent, place.index, json_deep_copy(place.value));
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(json_t) root = json_loadb((const char *)data, size, 0, NULL);

    if (!root || below(random, 16) == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    for (size_t left = 1 + below(random, MOST_CHANGES); left > 0; left--)
        change(root, random);
    g_autofree char *text = json_to_line(root);
    size_t length = strlen(text);
    if (length > max_size)
        return size;
    memcpy(data, text, length); /* NOLINT(bugprone-not-null-terminated-result) */
    return length;
}
