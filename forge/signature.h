/* The cryptography of webhooks and of GitHub Apps. */
#pragma once

#include "core/base/json.h"

/* Takes no longer for a near miss than for any other. `given` may be NULL, which matches nothing.
 */
bool signature_matches(const char *given, const char *expected);

typedef struct SigningKey SigningKey;

/* Reads an RSA private key from a PEM file without a passphrase. */
SigningKey *signing_key_load(const char *path, GError **error);
void signing_key_free(SigningKey *key);

/* A JSON Web Token with these claims, signed with RS256. */
char *signing_key_jwt(const SigningKey *key, const json_t *claims, GError **error);
