/* The page of a run with many cases takes too long to draw while someone waits. So its content is
 * drawn when the run ends, for those with a token and for the public, and kept in the store. */
#pragma once

#include "coordinator/store/sql/db.h"
#include "core/page/pages.h"

/* Draws a run's page now. Unless the site has a user, `report` is censored first. */
char *page_cache_draw(Db *db, const Site *site, json_t *report, GError **error);

/* Stores the prints of an outlined run, if it is large. */
bool page_cache_write(Db *db, const json_t *report, GError **error);

/* Sets `*html` to the page, or to NULL if this build of the coordinator has not printed it. */
bool page_cache_load(Db *db, const Site *site, gint64 run, char **html, GError **error);

/* {"id"} of the newest large run below `before` that it has not printed, as db_row() returns it. */
json_t *page_cache_next_missing(Db *db, gint64 before, GError **error);
