/* The HTTP server: routing, bounded bodies and error replies. Each connection has a thread. */
#pragma once

#include "coordinator/context.h"

typedef struct Http Http;
typedef struct Route Route;

enum { HTTP_MAX_JSON_BYTES = 2 * 1024 * 1024 };
#define HTTP_MAX_FILE_BYTES ((gint64)2 << 30)
#define HTTP_HTML "text/html; charset=utf-8"

enum {
    OK = 200,
    CREATED = 201,
    ACCEPTED = 202,
    SEE_OTHER = 303,
    UNAUTHORIZED = 401,
    FORBIDDEN = 403,
    NOT_FOUND = 404,
    CONFLICT = 409,
    UNAVAILABLE = 503,
};

typedef struct {
    const Farm *farm;
    const Route *route;  /* NULL if there is none for this path and method */
    char *path;          /* decoded, with no query */
    char *id, *inner_id; /* what the route's first and second * stood for */
    json_t *query;       /* an object of strings */
    json_t *headers;     /* the same, with names in lower case */
    json_t *cookies;     /* the same */
    GString *bytes;      /* for BODY_BYTES */
    json_t *body;        /* for BODY_JSON and BODY_FORM */
    char *file;          /* for BODY_FILE */

    /* From access_check(). */
    char *caller;  /* the token's name, or NULL for the public */
    char *session; /* the cookie that stood for the token, if one did */
    bool may_manage;
} Request;

/* The server releases each `char *` with g_free(). */
typedef struct {
    unsigned status;
    const char *type;
    char *body;
    size_t size;    /* of a binary body. With 0, the body is a string, or NULL */
    char *filename; /* makes it a download. The server replaces what is unsafe in the name */
    json_t *json;   /* in place of a type and a body. The public gets what it may see of it */
    json_t *source; /* of a page. It may be large, so it is released after the page has gone */
    char *location, *cookie;
    const char *caching; /* Cache-Control; NULL for no-store */
    bool in_doubt;       /* a failure from here on may come after the request took effect */
} Response;

typedef enum { BODY_NONE, BODY_BYTES, BODY_JSON, BODY_FORM, BODY_FILE } BodyKind;

typedef enum {
    ACCESS_ANYONE,
    ACCESS_BADGE,   /* the scope read, unless badges or reading are public */
    ACCESS_READ,    /* the scope read, unless reading is public */
    ACCESS_PRIVATE, /* the scope read */
    ACCESS_MANAGE,
    ACCESS_SUBMIT,
    ACCESS_ENROL,
} Access;

/* A table ends with a row whose path is NULL. */
struct Route {
    const char *method;
    const char *path; /* a * stands for one segment */
    Access access;
    BodyKind body;
    /* On failure, BF_ERROR_INPUT is the client's fault (400), and anything else is ours (503). */
    bool (*handle)(const Request *request, Response *response, GError **error);
};

typedef struct {
    const char *address; /* HOST:PORT */
    const char *certificate,
        *key; /* in PEM, for HTTPS; or both NULL. They must outlive the server */
} Listener;

Http *http_start(const Farm *farm, const Route *routes, const Listener *where, GError **error);
void http_stop(Http *http);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Http, http_stop)

unsigned http_port(const Http *http);

/* Takes `body`. With NULL it does nothing and returns false, so it can wrap a call that fails. */
bool http_reply(Response *response, unsigned status, json_t *body);
bool http_refuse(Response *response, unsigned status, const char *format, ...) G_GNUC_PRINTF(3, 4);
