/* Keeps slow clients from holding all of a server's connections. When it is full, a newcomer takes
 * the place of the guest that has kept the server waiting longest. Any thread may call. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Foyer Foyer;
typedef struct Guest Guest;

/* It holds more than `room` only while guests are being served, or are on their way out. */
Foyer *foyer_new(guint room);

/* Every guest must have left. */
void foyer_free(Foyer *foyer);

/* The server is now waiting for the guest, whose socket must stay open until it has left. */
Guest *foyer_admit(Foyer *foyer, int fd);
void guest_leave(Guest *guest);

/* Spares it until guest_await(). Returns false if it has been shut down already. */
bool guest_serve(Guest *guest);

/* The server waits for it again. Earlier waits count too, unless it starts `afresh`. */
void guest_await(Guest *guest, bool afresh);
