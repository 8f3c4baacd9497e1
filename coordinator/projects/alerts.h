/* Changes to alerts, with what follows from them. Call these inside a transaction. */
#pragma once

#include "coordinator/config/config.h"
#include "coordinator/store/sql/db.h"

/* Alerts about the farm itself belong to this project. */
#define FARM_PROJECT "(farm)"

/* Stores a new alert, tells people, and starts its bisection if it calls for one. */
bool alerts_open(const Config *config, Db *db, const char *project, json_t *alert, GError **error);

/* Stores an alert, and tells people `news`, such as "is fixed", unless that is NULL. */
bool alerts_update(const Config *config, Db *db, const char *project, const json_t *alert,
                   const char *news, GError **error);
