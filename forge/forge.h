/* A repository on GitHub or GitLab, and its pull requests (GitLab's merge requests).
 *
 * One thread uses a Forge at a time. No call sleeps, and none is repeated here: a failure that may
 * pass is BF_ERROR_SYSTEM, and the caller tries again later. A stop is BF_ERROR_CANCELLED, and any
 * other failure is BF_ERROR_INPUT. Messages never hold a secret. */
#pragma once

#include "core/base/json.h"
#include "system/stop.h"

typedef struct Forge Forge;

typedef enum { FORGE_PENDING, FORGE_SUCCESS, FORGE_FAILURE, FORGE_ERROR } ForgeState;

typedef struct {
    const char *commit;
    const char *context; /* the status's name */
    ForgeState state;
    const char *description; /* shortened here to what the forge takes */
    const char *url;         /* or NULL */
} ForgeStatus;

typedef struct {
    json_t *settings;       /* a project's "forge"; docs/forges.md lists its keys */
    const char *repository; /* the clone URL, from which settings take their defaults */
    const char *ca_file;    /* NULL: the system's certificates */
    const Stop *stop;       /* ends a call early; may be NULL */
} ForgeOptions;

/* Checks the settings and reads any secrets from their files, but sends nothing. It keeps copies
 * of all but `stop`. */
Forge *forge_new(const ForgeOptions *options, GError **error);
void forge_free(Forge *forge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Forge, forge_free)

/* Seconds until a rate limit ends, or 0. Until then calls fail without being sent. */
double forge_pause_s(const Forge *forge);

/* The most bytes that a comment may have. */
size_t forge_comment_limit(const Forge *forge);

/* Every open pull request: [{"number", "head", "stamp"}]. The stamp is text that changes with each
 * push, comment and change of the target branch, and sometimes without one. A pull request may be
 * missed if another closes meanwhile, so only forge_pull() can say that one is closed. */
json_t *forge_open_pulls(Forge *forge, GError **error);

/* JSON null if there is no such pull request, and else:
 *   "number", "head", "stamp"  as above; the head is 40 hex digits
 *   "open"        false once it is closed or merged
 *   "author"      a user name
 *   "base"        the target branch, without refs/heads/
 *   "fork"        whether the head's branch is in another repository
 *   "fork_owner"  the user in whose own namespace that is; null for a group's, or a deleted one
 *   "ref"         where the target repository has the head, such as refs/pull/7/head */
json_t *forge_pull(Forge *forge, gint64 number, GError **error);

/* What people and we wrote, oldest first: [{"id", "author", "body", "ours", "edited"}]. Ids are
 * integers that rise with time. "ours" is true if the author is the account that we act as. */
json_t *forge_comments(Forge *forge, gint64 number, GError **error);

/* A post that fails may still have happened. Deleting a comment that has gone is no error. The
 * forge may keep a body with other white space than it was given. */
bool forge_post_comment(Forge *forge, gint64 number, const char *body, GError **error);
bool forge_edit_comment(Forge *forge, gint64 number, gint64 id, const char *body, GError **error);
bool forge_delete_comment(Forge *forge, gint64 number, gint64 id, GError **error);

/* For the head of pull request `number`. Setting the same status twice is no error. */
bool forge_set_status(Forge *forge, gint64 number, const ForgeStatus *status, GError **error);

/* Whether the user may push to the repository. An unknown user may not. */
bool forge_can_push(Forge *forge, const char *user, bool *can, GError **error);

/* {"username", "password"}, with which git can fetch the repository over HTTPS for some minutes. */
json_t *forge_git_credential(Forge *forge, GError **error);

/* Whether the settings have a secret for webhooks. */
bool forge_takes_webhooks(const Forge *forge);

/* Checks that a delivery is the forge's own, and else fails with BF_ERROR_INPUT. `*number` becomes
 * the pull request that may have changed, or 0 if the delivery is about anything else. `headers`
 * is an object whose names are in lower case. Any thread may call this at any time. */
bool forge_read_webhook(const Forge *forge, const json_t *headers, const char *body, size_t size,
                        gint64 *number, GError **error);
