/* Brings a database up to this release's schema, with the scripts of schema/migrations. */
#pragma once

#include "coordinator/store/sql/db.h"

/* Safe to call from several processes at once. Refuses a database from a later release. */
bool migrate(Db *db, GError **error);

/* Connects to the database that BENCHFARM_DATABASE names, and migrates it. */
Db *migrate_and_open(GError **error);

/* That variable's value. It is not a flag, since anyone can read a process's arguments. */
const char *migrate_conninfo(void);
