#include "coordinator/web/connection_limit.h"

#include <sys/socket.h>

struct Foyer {
    guint room;
    GMutex mutex;  /* for the queue and the guests */
    GQueue guests; /* those not cut, in the order in which their waits began */
};

struct Guest {
    Foyer *foyer;
    GList place;
    int fd;
    bool served, cut;
};

Foyer *foyer_new(guint room)
{
    Foyer *foyer = g_new0(Foyer, 1);

    foyer->room = room;
    g_mutex_init(&foyer->mutex);
    return foyer;
}

void foyer_free(Foyer *foyer)
{
    if (foyer)
        g_mutex_clear(&foyer->mutex);
    g_free(foyer);
}

static void make_room(Foyer *foyer)
{
    for (GList *place = foyer->guests.head; place && foyer->guests.length >= foyer->room;) {
        Guest *guest = place->data;

        place = place->next;
        if (guest->served)
            continue;
        g_queue_unlink(&foyer->guests, &guest->place);
        guest->cut = true;
        shutdown(guest->fd, SHUT_RDWR);
    }
}

Guest *foyer_admit(Foyer *foyer, int fd)
{
    Guest *guest = g_new(Guest, 1);

    *guest = (Guest){.foyer = foyer, .place = {.data = guest}, .fd = fd};
    g_mutex_lock(&foyer->mutex);
    make_room(foyer);
    g_queue_push_tail_link(&foyer->guests, &guest->place);
    g_mutex_unlock(&foyer->mutex);
    return guest;
}

void guest_leave(Guest *guest)
{
    g_mutex_lock(&guest->foyer->mutex);
    if (!guest->cut)
        g_queue_unlink(&guest->foyer->guests, &guest->place);
    g_mutex_unlock(&guest->foyer->mutex);
    g_free(guest);
}

bool guest_serve(Guest *guest)
{
    g_mutex_lock(&guest->foyer->mutex);
    bool served = guest->served = !guest->cut;
    g_mutex_unlock(&guest->foyer->mutex);
    return served;
}

void guest_await(Guest *guest, bool afresh)
{
    Foyer *foyer = guest->foyer;

    g_mutex_lock(&foyer->mutex);
    guest->served = false;
    if (afresh && !guest->cut) {
        g_queue_unlink(&foyer->guests, &guest->place);
        g_queue_push_tail_link(&foyer->guests, &guest->place);
    }
    g_mutex_unlock(&foyer->mutex);
}
