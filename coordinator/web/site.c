#include "coordinator/web/site.h"

#include "coordinator/web/access.h"

bool site_owns(const Request *request)
{
    return !g_str_has_prefix(request->path, "/api/") && !g_str_equal(request->path, "/healthz");
}

bool site_is_browsed(const Request *request)
{
    return site_owns(request) && strstr(json_text_or(request->headers, "accept", ""), "text/html");
}

Site site_of(const Request *request)
{
    return (Site){.is_public = request->farm->config->public_read,
                  .user = request->caller,
                  .may_manage = request->may_manage,
                  .csrf = access_csrf(request),
                  .path = request->path};
}

void site_clear(Site *site)
{
    g_free((char *)site->csrf);
}

/* Takes `html`. Pages escape the quotes in text, so only their own attributes can match. */
static char *moved_below(char *html, const char *base)
{
    for (const char *const *name = (const char *[]){" href", " src", " action", NULL};
         *base && *name; name++) {
        g_autofree char *from = g_strconcat(*name, "=\"/", NULL);
        g_autofree char *to = g_strconcat(*name, "=\"", base, "/", NULL);
        g_auto(GStrv) parts = g_strsplit(html, from, -1);
        g_free(html);
        html = g_strjoinv(to, parts);
    }
    return html;
}

bool site_reply(const Request *request, Response *response, unsigned status, char *html,
                json_t *source)
{
    *response =
        (Response){status, HTTP_HTML, .body = moved_below(html, request->farm->config->base_path),
                   .source = json_incref(source)};
    return true;
}

bool site_show(const Request *request, Response *response,
               char *(*page)(const Site *site, const json_t *input), json_t *input)
{
    g_autoptr(json_t) owned = input;
    g_auto(Site) site = site_of(request);

    access_censor(request, owned);
    return owned && site_reply(request, response, OK, page(&site, owned), owned);
}

void site_explain(const Request *request, Response *response, unsigned status, const char *message)
{
    g_auto(Site) site = site_of(request);
    site_reply(request, response, status, page_error(&site, status, message), NULL);
}

const char *site_local_path(const char *path)
{
    /* Browsers read a backslash as a slash, and pass over tabs and line feeds. */
    return path && g_regex_match_simple("^/(?!/)[!-\\[\\]-~]{0,2000}\\z", path, G_REGEX_RAW, 0)
               ? path
               : "/";
}

bool site_redirect(const Request *request, Response *response, const char *path)
{
    *response = (Response){SEE_OTHER,
                           .location = g_strconcat(request->farm->config->base_path, path, NULL)};
    return true;
}

/* For a form, that of the page which has it. */
static char *address_of(const Request *request)
{
    g_autofree char *page = request->route->body == BODY_FORM ? g_path_get_dirname(request->path)
                                                              : g_strdup(request->path);
    GString *address = g_string_append_uri_escaped(g_string_new(NULL), page, "/", false);
    const char *key, *separator = "?";
    json_t *value;

    json_object_foreach (request->query, key, value) {
        g_string_append_uri_escaped(g_string_append(address, separator), key, NULL, false);
        g_string_append_uri_escaped(g_string_append_c(address, '='),
                                    json_text_or(request->query, key, ""), NULL, false);
        separator = "&";
    }
    return g_string_free(address, false);
}

bool site_send_to_signin(const Request *request, Response *response)
{
    g_autofree char *address = address_of(request);
    g_autofree char *next = g_uri_escape_string(site_local_path(address), "/", false);
    g_autofree char *path = g_strconcat("/signin?next=", next, NULL);

    return site_redirect(request, response, path);
}

bool site_put_list(json_t *page, const char *key, json_t *rows, gint64 limit, const char *id)
{
    if (json_array_remove(rows, (size_t)limit) == 0)
        json_object_set(page, "next", json_object_get(json_array_get(rows, (size_t)limit - 1), id));
    return json_object_set_new(page, key, rows) == 0;
}
