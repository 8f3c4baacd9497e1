/* Keeps a bare repository in the store for each remote URL. They share no objects, so a commit is
 * found only under the URL that it came from. The caller holds the store's fetch lock. */
#pragma once

#include "source/remote/connection.h"

/* The mirror as it is, perhaps empty. */
git_repository *fetch_open_mirror(Objects *objects, const Url *url, GError **error);

/* Brings the mirror's HEAD, branches and tags up to date, and gets whatever else `refs` name, if
 * the remote has it. Open the mirror again afterwards. */
bool fetch_update_mirror(const Network *network, const Url *url, const char *const *refs,
                         GError **error);
