/* The listening side's connections that have yet to prove a key. libzmq puts no bound on their
 * number, and buffers a whole message's worth for each, so strangers could take every descriptor
 * and all memory. Past a limit, the oldest or the largest are shut out. */
#pragma once

#include <glib.h>

typedef struct Lobby Lobby;

/* `endpoint` is the one that is bound. Also lets this process open as many descriptors as the
 * system allows it. */
Lobby *lobby_new(const char *endpoint);
void lobby_free(Lobby *lobby);

void lobby_enter(Lobby *lobby, int fd);

/* For a connection that has closed, or delivered a message. It need not have entered. */
void lobby_leave(Lobby *lobby, int fd);

/* Holds them to LINK_HANDSHAKE_BYTES. Cheap to call often. */
void lobby_weigh(Lobby *lobby);
