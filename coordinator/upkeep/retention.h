/* Removes what has outlived its use. Reports, medians and history are never removed. */
#pragma once

#include "coordinator/context.h"

/* Does a bounded amount of it, and says whether there may be `more`. */
bool retention_prune(const Farm *farm, Db *db, bool *more, GError **error);

/* For what this coordinator keeps in its own folder. */
void retention_prune_folder(const Farm *farm);
