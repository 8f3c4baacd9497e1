/* The private PostgreSQL of `benchfarm up`: loopback only, with a password. */
#pragma once

#include "cli/private_farm/state.h"

/* Creates the database if need be, and returns when it is ready. Sets `*moved` if its port is new.
 * A new database knows no token, so then the farm's "token" is forgotten. */
bool postgres_up(Farm *farm, bool *moved, GError **error);

bool postgres_down(Farm *farm, GError **error);
