/* What the coordinator's threads share. None of it changes while they run. */
#pragma once

#include "coordinator/config/config.h"
#include "coordinator/store/sql/db.h"
#include "system/stop.h"

typedef struct {
    const char *state_dir; /* absolute. All but the key can be rebuilt */
    const char *conninfo;
    const Config *config;
    DbPool *pool;
    const Stop *stop;
    const char *agents_endpoint; /* as it was bound */
} Farm;
