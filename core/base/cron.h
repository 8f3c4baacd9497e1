/* Schedules in crontab's five fields, in a time zone. docs/nightlies.md gives the syntax. */
#pragma once

#include "core/base/error.h"

typedef struct Cron Cron;

/* `zone` is a name such as Europe/Berlin. A schedule that never fires is refused. */
Cron *cron_parse(const char *schedule, const char *zone, GError **error);
void cron_free(Cron *cron);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cron, cron_free)

/* The first time after `after_s` at which it fires; both are seconds since 1970. A time of day that
 * the clocks skip fires when they have jumped, and one that they repeat fires only the first time.
 */
gint64 cron_next(const Cron *cron, gint64 after_s);
