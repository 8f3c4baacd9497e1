#include "coordinator/runs/page_cache.h"

#include <string.h>

#include "coordinator/runs/reports.h"
#include "coordinator/store/outlines.h"
#include "coordinator/store/report_index.h"
#include "coordinator/store/runs.h"
#include "system/files.h"

/* What comes before this depends on who looks. Text cannot hold it, since that is escaped. */
#define CONTENT "<main"

enum { SHOWN_LOGS = 32 };

/* Another build may draw differently, whatever its version says. */
static const char *printer(void)
{
    static char *digest;

    if (g_once_init_enter(&digest)) {
        g_autoptr(GString) program = files_read("/proc/self/exe", G_MAXINT32, NULL);
        g_once_init_leave(&digest,
                          program ? g_compute_checksum_for_data(
                                        G_CHECKSUM_MD5, (const guchar *)program->str, program->len)
                                  : g_strdup(BENCHFARM_VERSION));
    }
    return digest;
}

char *page_cache_draw(Db *db, const Site *site, json_t *report, GError **error)
{
    if (!store_mark_pruned(db, report, error))
        return NULL;
    if (!site->user) {
        reports_withhold_logs(report);
        return page_run(site, report, NULL);
    }
    /* With one character more, the page can tell that a log goes on. */
    g_autoptr(json_t) logs =
        store_log_ends(db, db_id(json_text(report, "run")), SHOWN_LOGS, PAGE_LOG_BYTES + 1, error);
    return logs ? page_run(site, report, logs) : NULL;
}

bool page_cache_write(Db *db, const json_t *report, GError **error)
{
    if (!report_index_is_large(report))
        return true;
    g_autoptr(json_t) copy = json_deep_copy(report);
    g_autofree char *path = g_strconcat("/runs/", json_text(report, "run"), NULL);
    g_autofree char *whole =
        page_cache_draw(db, &(Site){.user = "user", .path = path}, copy, error);
    g_autofree char *censored =
        whole ? page_cache_draw(db, &(Site){.is_public = true, .path = path}, copy, error) : NULL;

    return censored && store_put_prints(db, db_id(json_text(report, "run")), printer(),
                                        strstr(whole, CONTENT), strstr(censored, CONTENT), error);
}

bool page_cache_load(Db *db, const Site *site, gint64 run, char **html, GError **error)
{
    g_autoptr(json_t) row = store_print(db, run, printer(), site->user == NULL, error);

    *html = NULL;
    if (json_text(row, "content")) {
        g_autofree char *frame = page_run(site, json_object_get(row, "report"), NULL);
        *strstr(frame, CONTENT) = '\0';
        *html = g_strconcat(frame, json_text(row, "content"), NULL);
    }
    return row != NULL;
}

json_t *page_cache_next_missing(Db *db, gint64 before, GError **error)
{
    return store_next_to_print(db, before, printer(), error);
}
