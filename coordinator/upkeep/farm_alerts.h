/* Alerts about the farm: a device in quarantine, and a queue that has stalled. Each is open for as
 * long as its cause lasts. */
#pragma once

#include "coordinator/config/config.h"
#include "coordinator/store/sql/db.h"

bool farm_alerts_update(const Config *config, Db *db, GError **error);
