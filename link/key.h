/* CURVE keys. They are written as 64 hex digits, which survive any shell, unlike ZeroMQ's Z85. */
#pragma once

#include "core/base/error.h"

enum { KEY_BYTES = 32, KEY_DIGITS = 64 };

typedef struct {
    guint8 bytes[KEY_BYTES];
} Key;

typedef struct {
    Key public, secret;
} KeyPair;

/* Reads the pair in `state_dir`, making it the first time. */
bool key_pair_load(const char *state_dir, KeyPair *pair, GError **error);

/* The pair of a secret key, which is 40 characters of Z85 or 64 hex digits. */
bool key_pair_parse(const char *secret, KeyPair *pair, GError **error);

bool key_parse(const char *hex, Key *key, GError **error);
char *key_format(const Key *key);
