#include "coordinator/store/keys.h"

bool store_lock_key(Db *db, const char *caller, const char *key, GError **error)
{
    return db_exec(db, error,
                   "SELECT pg_advisory_xact_lock(hashtextextended($1 || E'\\n' || $2, 0))", caller,
                   key);
}

json_t *store_key(Db *db, const char *caller, const char *key, GError **error)
{
    return db_row(db, error,
                  "SELECT digest, made FROM idempotency_keys WHERE caller = $1 AND key = $2",
                  caller, key);
}

bool store_add_key(Db *db, const char *caller, const char *key, const char *digest, gint64 made,
                   GError **error)
{
    return db_exec(db, error,
                   "INSERT INTO idempotency_keys VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
                   caller, key, digest, db_int(made));
}
