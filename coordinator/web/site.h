/* What the handlers of pages share. */
#pragma once

#include "coordinator/web/http.h"
#include "core/page/pages.h"

/* Whether the path is not the API's; and whether a browser also wants it as a page. */
bool site_owns(const Request *request);
bool site_is_browsed(const Request *request);

/* Borrows from the request, but for "csrf". */
Site site_of(const Request *request);
void site_clear(Site *site);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Site, site_clear)

/* Takes `html`. `source` is what that was made from, or NULL. */
bool site_reply(const Request *request, Response *response, unsigned status, char *html,
                json_t *source);

/* Replies with the page of what the caller may see of `input`. It takes that, and with NULL does
 * nothing and returns false. */
bool site_show(const Request *request, Response *response,
               char *(*page)(const Site *site, const json_t *input), json_t *input);

void site_explain(const Request *request, Response *response, unsigned status, const char *message);

/* `path` if it is an escaped path on this site, and else the front page's. */
const char *site_local_path(const char *path);

bool site_redirect(const Request *request, Response *response, const char *path);

/* And from there, back. */
bool site_send_to_signin(const Request *request, Response *response);

/* Takes `rows`, which may be NULL, and makes them `page`'s member `key`. They are `limit` and one
 * more if there is a next page, whose `before` is then the last one's `id`. */
bool site_put_list(json_t *page, const char *key, json_t *rows, gint64 limit, const char *id);
