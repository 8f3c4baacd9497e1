/* Keeps slow clients from holding all of a server's connections. When it is full, a newcomer takes
 * the place of the client that has kept the server waiting longest. Any thread may call. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct ConnectionLimit ConnectionLimit;
typedef struct HttpConnection HttpConnection;

/* It holds more than `room` only while clients are being served, or are on their way out. */
ConnectionLimit *connection_limit_new(guint room);

/* Every client must have left. */
void connection_limit_free(ConnectionLimit *limit);

/* The server is now waiting for the client, whose socket must stay open until it has left. */
HttpConnection *connection_limit_admit(ConnectionLimit *limit, int fd);
void http_connection_leave(HttpConnection *client);

/* Spares it until http_connection_await(). Returns false if it has been shut down already. */
bool http_connection_serve(HttpConnection *client);

/* The server waits for it again. Earlier waits count too, unless it starts `afresh`. */
void http_connection_await(HttpConnection *client, bool afresh);
