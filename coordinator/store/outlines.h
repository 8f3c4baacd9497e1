/* Runs as report_index.h takes them apart. Single rows are as db_row() returns them. */
#pragma once

#include "coordinator/store/sql/db.h"

/* Inside a transaction, once the run has its report: stores its outline and its cases. `tasks` is
 * from store_run_results(). */
bool store_outline(Db *db, gint64 run, const json_t *report, const json_t *tasks, GError **error);

/* {"id"} of the newest finished run below `before` that has no outline. */
json_t *store_next_to_outline(Db *db, gint64 before, GError **error);

/* Inside a transaction: locks a finished run, if it has no outline. {"spec", "report", "facts"}. */
json_t *store_lock_to_outline(Db *db, gint64 run, GError **error);

/* {"report", "result", "visits", "rounds": its task's, "kind", "project", "pruned"}. */
json_t *store_excerpt(Db *db, gint64 run, const char *key, GError **error);

/* Gives `report` the member "pruned", for its page. */
bool store_mark_pruned(Db *db, json_t *report, GError **error);

/* {"brief"}, if the run is large. */
json_t *store_brief(Db *db, gint64 run, GError **error);

/* For runs/page_cache.h. A cached page is {"report": its index, "content"}, and the next to cache
 * {"id"}. */
bool store_put_prints(Db *db, gint64 run, const char *printer, const char *whole,
                      const char *censored, GError **error);
json_t *store_print(Db *db, gint64 run, const char *printer, bool censored, GError **error);
json_t *store_next_to_print(Db *db, gint64 before, const char *printer, GError **error);

/* Up to `limit` cases that have a word beginning with each of `words`, from report_index_words().
 * Each is the row of its latest report, with that "run", its "key" and its "job". */
json_t *store_search_cases(Db *db, const char *words, gint64 limit, GError **error);
