/* The idempotency keys that each token has used. */
#pragma once

#include "coordinator/store/sql/db.h"

/* Until the transaction ends. The key need not exist. */
bool store_lock_key(Db *db, const char *caller, const char *key, GError **error);

/* {"digest", "made"}, as db_row() returns it. */
json_t *store_key(Db *db, const char *caller, const char *key, GError **error);

/* A key that exists stays as it is. */
bool store_add_key(Db *db, const char *caller, const char *key, const char *digest, gint64 made,
                   GError **error);
