/* Which files a side's commands used, as system/accesses/accesses.h logs them. `side_dir` is a
 * slot's folder. The side can write to its log, so a path in it may be any path. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    GPtrArray *looked_up, *read, *written, *listed; /* of absolute paths */
    const char *server; /* the socket of a local server that may have read files for it, or NULL */
    bool used_network;
    const char *missed; /* why the lists lack something, to follow "since"; or NULL */
    bool was_ended;     /* by us, for that reason */
    GString *log;       /* holds the texts */
} Accesses;

/* Takes a command line, and returns one that also adds to the side's log. It runs more slowly,
 * and is ended if it cannot work that way. */
GStrv accesses_follow(GStrv argv, const char *side_dir);

/* Ends the log, and keeps it under `name` in the side's folder, where commands cannot change it. */
void accesses_keep(const char *side_dir, const char *name);

/* Reads a log that was kept. */
Accesses *accesses_load(const char *side_dir, const char *name);
void accesses_free(Accesses *accesses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Accesses, accesses_free)
