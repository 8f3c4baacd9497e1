#include "coordinator/web/access.h"

#include <string.h>

#include "coordinator/runs/reports.h"
#include "coordinator/store/access.h"
#include "coordinator/web/site.h"
#include "core/base/text.h"

static const char *header(const Request *request, const char *name)
{
    return json_text_or(request->headers, name, "");
}

static const char *after_scheme(const Request *request, const char *scheme)
{
    const char *value = header(request, "authorization");
    return g_ascii_strncasecmp(value, scheme, strlen(scheme)) == 0 ? value + strlen(scheme) : NULL;
}

static char *basic_password(const Request *request)
{
    const char *encoded = after_scheme(request, "Basic ");
    gsize size = 0;
    g_autofree char *pair = encoded ? (char *)g_base64_decode(encoded, &size) : NULL;
    const char *colon = size ? memchr(pair, ':', size) : NULL;

    return colon ? g_strndup(colon + 1, size - (size_t)(colon + 1 - pair)) : NULL;
}

/* Cookies know no ports, so two farms on one host need two names. */
static char *cookie_name(const Request *request)
{
    const char *url = request->farm->config->public_url;
    g_autofree char *digest = text_digest(url ? url : header(request, "host"), 8);

    return g_strconcat("benchfarm_", digest, NULL);
}

char *access_cookie(const Request *request, const char *session, int lifetime_s)
{
    g_autofree char *name = cookie_name(request);
    bool over_tls = g_str_has_prefix(header(request, "origin"), "https:") ||
                    g_str_has_prefix(header(request, "x-forwarded-proto"), "https");

    /* Lax, because with Strict each link from a forge would find its reader signed out. */
    return g_strdup_printf("%s=%s; Path=%s/; Max-Age=%d; HttpOnly; SameSite=Lax%s", name, session,
                           request->farm->config->base_path, lifetime_s,
                           over_tls ? "; Secure" : "");
}

/* Browsers send Sec-Fetch-Site over TLS and on loopback, and Origin with any POST. What sends
 * neither is no browser, and has only the credentials that its user gave it. */
static bool is_from_elsewhere(const Request *request)
{
    const char *site = header(request, "sec-fetch-site"), *origin = header(request, "origin");
    const char *url = request->farm->config->public_url, *host = strstr(origin, "://");

    if (*site)
        return !g_str_equal(site, "same-origin") && !g_str_equal(site, "none");
    if (!host)
        return *origin;
    g_autofree char *root = g_strconcat(origin, request->farm->config->base_path, NULL);
    return !(url && g_ascii_strcasecmp(root, url) == 0) &&
           g_ascii_strcasecmp(host + 3, header(request, "host")) != 0 &&
           g_ascii_strcasecmp(host + 3, header(request, "x-forwarded-host")) != 0;
}

char *access_csrf(const Request *request)
{
    return request->session
               ? g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)request->session,
                                           strlen(request->session), "csrf", -1)
               : NULL;
}

bool access_form_is_ours(const Request *request)
{
    if (!request->session || request->route->access == ACCESS_ANYONE)
        return true;
    /* Digests are compared, so that the time it takes says nothing of the value. */
    g_autofree char *csrf = access_csrf(request);
    g_autofree char *wanted = text_digest(csrf, 64);
    g_autofree char *given = text_digest(json_text_or(request->body, "csrf", ""), 64);
    return g_str_equal(wanted, given);
}

static bool is_public(const Request *request)
{
    const Config *config = request->farm->config;
    const Route *route = request->route;

    if (!route || route->access == ACCESS_ANYONE)
        return true;
    if (route->access == ACCESS_BADGE)
        return config->public_read || config->public_badges;
    return route->access == ACCESS_READ && config->public_read;
}

static const char *scope_of(const Route *route)
{
    return !route                           ? "read"
           : route->access == ACCESS_SUBMIT ? "submit"
           : route->access == ACCESS_ENROL  ? "enrol"
           : route->access == ACCESS_MANAGE ? "manage"
                                            : "read";
}

/* The token as store_find_token() gives it, and whether one was `offered`. A session comes before a
 * Basic password, which may be stale, or meant for a proxy. */
static json_t *find_token(Request *request, bool *offered, GError **error)
{
    const Route *route = request->route;
    bool reads = !route || g_str_equal(route->method, "GET");
    g_autofree char *name = cookie_name(request);
    const char *bearer = after_scheme(request, "Bearer ");
    const char *session =
        !bearer && (reads || route->body == BODY_FORM) ? json_text(request->cookies, name) : NULL;
    g_autofree char *token = bearer  ? g_strstrip(g_strdup(bearer))
                             : reads ? basic_password(request)
                                     : NULL;

    *offered = token != NULL;
    if (!token && !session)
        return json_null();
    g_autoptr(Db) db = db_pool_take(request->farm->pool);
    json_t *row = session ? store_find_session(db, session, scope_of(route), error) : json_null();
    if (json_is_object(row))
        request->session = g_strdup(session);
    if (json_is_null(row) && token)
        row = store_find_token(db, token, scope_of(route), error);
    request->may_manage = request->session && json_flag(row, "may_manage");
    return row;
}

bool access_check(Request *request, Response *response, GError **error)
{
    const Route *route = request->route;
    bool offered;

    if (route && route->body == BODY_FORM && is_from_elsewhere(request))
        return http_refuse(response, FORBIDDEN, "this form was sent from another site");
    /* Where anyone may ask, only a page's frame cares who does. */
    if ((!route || route->access == ACCESS_ANYONE) && !site_is_browsed(request) &&
        !(route && route->body == BODY_FORM))
        return true;
    g_autoptr(json_t) token = find_token(request, &offered, error);
    if (!token)
        return false;
    if (json_flag(token, "allowed")) {
        request->caller = g_strdup(json_text(token, "name"));
        return true;
    }
    /* A program with a wrong token should hear of it, rather than get the public's share. */
    if (is_public(request) &&
        (!route || route->access == ACCESS_ANYONE || !after_scheme(request, "Bearer ")))
        return true;
    if (json_is_object(token)) {
        request->caller = g_strdup(json_text(token, "name"));
        return http_refuse(response, FORBIDDEN, "the token lacks the scope \"%s\"",
                           scope_of(route));
    }
    if (site_is_browsed(request))
        return site_send_to_signin(request, response);
    return http_refuse(response, UNAUTHORIZED, "%s",
                       offered ? "the token is not valid"
                               : "this needs a token: send \"Authorization: Bearer TOKEN\"");
}

void access_censor(const Request *request, json_t *value)
{
    if (!request->caller)
        reports_withhold_logs(value);
}
