/* Who a request is from, and whether they may have it.
 *
 * A browser adds cookies and Basic passwords to requests that another site makes it send. So a
 * Basic password is good only for reading, and a session also for forms that prove to be ours. */
#pragma once

#include "coordinator/web/http.h"

/* Fills in who the request is from, and gives `response` a status if it is refused. */
bool access_check(Request *request, Response *response, GError **error);

/* What the session's forms must carry as "csrf". NULL without a session. */
char *access_csrf(const Request *request);
bool access_form_is_ours(const Request *request);

/* A Set-Cookie value that keeps `session` for `lifetime_s`. */
char *access_cookie(const Request *request, const char *session, int lifetime_s);

/* Applies reports_withhold_logs() if the request is the public's. */
void access_censor(const Request *request, json_t *value);
