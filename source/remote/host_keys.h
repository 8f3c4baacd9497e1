/* The keys that OpenSSH's known_hosts files list for one server. */
#pragma once

#include "source/remote/url.h"
#include "source/store.h"

typedef struct HostKeys HostKeys;

/* With a NULL `file`, reads ~/.ssh/known_hosts and /etc/ssh/ssh_known_hosts. */
HostKeys *host_keys_load(const char *file, const Url *url, GError **error);
void host_keys_free(HostKeys *keys);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostKeys, host_keys_free)

/* `key` is in SSH's wire format. */
bool host_keys_check(const HostKeys *keys, const void *key, size_t size, GError **error);

/* Until `keys` is freed, makes libgit2 ask the server for a type of key that we know.
 *
 * libgit2 chooses the type by ~/.ssh/known_hosts and no other file, and gives up if a line there
 * is beyond libssh2. So it is shown a temporary home folder that lists just these keys. */
bool host_keys_steer(HostKeys *keys, Objects *objects, GError **error);
