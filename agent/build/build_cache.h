/* Folders in which sides are built and run, kept between runs and shared safely between tasks.
 *
 * Builds are rarely relocatable, so a side runs where it was built. If another side is using that
 * folder, it gets a copy, whose path has the same length. Either way, it finds the build
 * as it was stored: what earlier runs added is removed, and a build that they altered is made
 * again.
 *
 * That check goes by times and sizes, which a hostile run could forge. So a confined side always
 * runs in a copy, which its sandbox shows at the path where it was built. */
#pragma once

#include "core/base/json.h"
#include "system/lock.h"

enum { BUILD_KEY_DIGITS = 20, BUILD_CACHE_ENTRIES = 32 };

/* The folders of a slot that make up a build. */
extern const char *const build_cache_folders[];

/* A folder that is this side's alone until it is released. */
typedef struct {
    char *dir;      /* holds src, home, tmp and prefix */
    char *built_in; /* the folder in which the build was or will be made */
    json_t *record; /* what was stored with the finished build; NULL if it has yet to be made */
    bool is_copy;
    bool expires;  /* the build is forgotten when the slot is released */
    Lock *pins[2]; /* keep the original and the copy from being evicted */
    Lock *building, *using;
} Slot;

/* Waits while someone else is making the build that `key` names. */
Slot *build_cache_take(const char *cache_dir, const char *key, const Stop *stop, GError **error);

/* Forgets the finished build, so that it can be made again. */
bool build_cache_discard(Slot *slot, GError **error);

/* Marks the slot's build as finished. */
bool build_cache_store(Slot *slot, json_t *record, GError **error);

/* Moves a slot that has a finished build to a copy, unless it is one. */
bool build_cache_detach(Slot *slot, const char *cache_dir, const Stop *stop, GError **error);

void build_cache_release(Slot *slot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Slot, build_cache_release)

/* Removes abandoned folders, and all but the most recently used builds. */
void build_cache_trim(const char *cache_dir, guint keep);
