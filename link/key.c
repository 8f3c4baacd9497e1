#include "link/key.h"

#include <math.h>
#include <string.h>
#include <zmq.h>

#include "core/base/text.h"
#include "system/files.h"
#include "system/lock.h"

enum { Z85_SIZE = 41 };

static bool from_hex(const char *hex, Key *key)
{
    if (!text_is_hex(hex, KEY_DIGITS))
        return false;
    for (size_t i = 0; i < KEY_BYTES; i++)
        key->bytes[i] =
            (guint8)(g_ascii_xdigit_value(hex[2 * i]) * 16 + g_ascii_xdigit_value(hex[2 * i + 1]));
    return true;
}

bool key_parse(const char *hex, Key *key, GError **error)
{
    return from_hex(hex, key) ||
           bf_fail(error, BF_ERROR_INPUT, "\"%.80s\" is not a key: expected %d hex digits", hex,
                   KEY_DIGITS);
}

char *key_format(const Key *key)
{
    GString *hex = g_string_new(NULL);

    for (size_t i = 0; i < KEY_BYTES; i++)
        g_string_append_printf(hex, "%02x", key->bytes[i]);
    return g_string_free(hex, false);
}

static bool make_if_missing(const char *state_dir, const char *path, GError **error)
{
    g_autofree char *locks = g_build_filename(state_dir, "locks", NULL);

    if (!files_make_own_dir(state_dir, error))
        return false;
    g_autoptr(Lock) lock = lock_take(locks, "the key", LOCK_EXCLUSIVE, INFINITY, NULL, error);
    g_autofree char *secret = random_hex(KEY_BYTES);
    return lock && (g_file_test(path, G_FILE_TEST_EXISTS) || files_write(path, secret, error));
}

static bool derive_public(KeyPair *pair, GError **error)
{
    char secret[Z85_SIZE], public[Z85_SIZE];

    zmq_z85_encode(secret, pair->secret.bytes, KEY_BYTES);
    if (zmq_curve_public(public, secret) != 0)
        return bf_fail(error, BF_ERROR_SYSTEM, "this libzmq was built without CURVE");
    zmq_z85_decode(pair->public.bytes, public);
    return true;
}

bool key_pair_load(const char *state_dir, KeyPair *pair, GError **error)
{
    g_autofree char *path = g_build_filename(state_dir, "secret.key", NULL);

    if (!make_if_missing(state_dir, path, error))
        return false;
    g_autoptr(GString) text = files_read(path, 1024, error);
    if (!text)
        return false;
    if (!from_hex(g_strstrip(text->str), &pair->secret))
        return bf_fail(error, BF_ERROR_INPUT, "%s does not hold a key", path);
    return derive_public(pair, error);
}

bool key_pair_parse(const char *secret, KeyPair *pair, GError **error)
{
    if (!from_hex(secret, &pair->secret) &&
        (strlen(secret) != Z85_SIZE - 1 || !zmq_z85_decode(pair->secret.bytes, secret)))
        return bf_fail(error, BF_ERROR_INPUT,
                       "the secret key is neither %d characters of Z85 nor %d hex digits",
                       Z85_SIZE - 1, KEY_DIGITS);
    return derive_public(pair, error);
}
