/* One HTTP exchange, through libcurl. Redirects are for the caller to judge. */
#pragma once

#include "source/remote/url.h"

enum { HTTP_MAX_REDIRECTS = 5 };

/* Keeps connections open between requests. */
typedef struct Http Http;

typedef struct {
    const char *url;
    const char *const *headers; /* NULL-terminated "Name: value" lines, or NULL */
    const char *body;           /* NULL for a GET */
    const char *username;       /* with `password`, for basic authentication; or NULL */
    const char *password;

    /* Takes the body of a 200 reply, and returns false to drop the rest. NULL drops it all. */
    bool (*on_data)(void *context, const char *data, size_t size);
    void *context;
} HttpRequest;

typedef struct {
    long status;
    char *redirect; /* an absolute URL, or NULL */
} HttpReply;

void http_reply_clear(HttpReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HttpReply, http_reply_clear)

/* Borrows `options`. */
Http *http_new(const MirrorOptions *options);
void http_free(Http *http);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Http, http_free)

/* Fills in the request's user name and password, if the options have some for `url`. */
void http_authenticate(const Http *http, HttpRequest *request, const Url *url);

/* Succeeds whenever the server answers. Messages leave out the URL, which may hold a token. */
bool http_send(Http *http, const HttpRequest *request, HttpReply *reply, GError **error);

/* Turns any status but 200 into an error that says what to do about it. */
bool http_check_status(const HttpRequest *request, const Url *url, long status, GError **error);
