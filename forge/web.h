/* Requests to other people's web services. Redirects are not followed, since they would carry a
 * token along. Messages name the host but not the path, which may be a secret. */
#pragma once

#include "core/base/json.h"
#include "system/stop.h"

/* Keeps connections open between requests. */
typedef struct Web Web;

typedef struct {
    const char *method, *url;
    const char *const *headers; /* NULL-terminated "Name: value" lines, or NULL */
    const json_t *body;         /* or NULL */
} WebRequest;

typedef struct {
    long status;
    json_t *headers; /* names in lower case */
    GString *body;
} WebReply;

void web_reply_clear(WebReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WebReply, web_reply_clear)

/* Both may be NULL. `stop` is borrowed. */
Web *web_new(const char *ca_file, const Stop *stop);
void web_free(Web *web);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Web, web_free)

/* Refuses a URL that is neither https:// nor http:// on loopback, where a secret stays secret. */
bool web_check_url(const char *url, GError **error);

/* Whether two URLs have the same scheme, host and port. */
bool web_same_origin(const char *a, const char *b);

/* Succeeds whenever the server answers, within a minute and 32 MiB. `reply` is zeroed, or holds an
 * earlier one. */
bool web_send(Web *web, const WebRequest *request, WebReply *reply, GError **error);
