/* The state folder of a private farm, and the settings that are kept in it. */
#pragma once

#include "core/base/json.h"
#include "system/lock.h"

typedef struct {
    char *dir;        /* with links resolved */
    json_t *settings; /* DIR/farm.json: ports and secrets */
    Lock *lock;       /* against another `up` or `down` */
} Farm;

/* Without `create`, a folder that holds no farm is BF_ERROR_INPUT. */
Farm *farm_open(const char *dir, bool create, GError **error);
void farm_free(Farm *farm);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Farm, farm_free)

bool farm_save(const Farm *farm, GError **error);

/* DIR/NAMESUFFIX. */
char *farm_path(const Farm *farm, const char *name, const char *suffix);

int farm_port(const Farm *farm, const char *setting);

/* Keeps the port in `setting` if it is free, so that the farm's addresses survive a restart, and
 * otherwise picks another. True if it changed. */
bool farm_claim_port(Farm *farm, const char *setting);

char *farm_url(const Farm *farm);
char *farm_database(const Farm *farm);
