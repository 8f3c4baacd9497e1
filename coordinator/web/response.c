#include "coordinator/web/response.h"

#include <microhttpd.h>
#include <string.h>

#include "coordinator/web/access.h"
#include "coordinator/web/site.h"

#define FILENAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"
#define CHALLENGE "Basic realm=\"benchfarm: any name, and a token as the password\""

enum { MAX_FILENAME_BYTES = 200 };

void response_clear(Response *response)
{
    g_free(response->body);
    g_free(response->filename);
    g_free(response->location);
    g_free(response->cookie);
    json_decref(response->json);
    json_decref(response->source);
    *response = (Response){0};
}

bool http_reply(Response *response, unsigned status, json_t *body)
{
    if (!body)
        return false;
    response_clear(response);
    *response = (Response){.status = status, .json = body};
    return true;
}

bool http_refuse(Response *response, unsigned status, const char *format, ...)
{
    json_t *body = json_object();
    va_list args;

    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    json_put_text(body, "error", message);
    return http_reply(response, status, body);
}

static void write_body(Response *response, const Request *request)
{
    if (response->json && response->status >= MHD_HTTP_BAD_REQUEST && site_is_browsed(request)) {
        g_autoptr(json_t) refusal = g_steal_pointer(&response->json);
        site_explain(request, response, response->status, json_text(refusal, "error"));
    } else if (response->json) {
        access_censor(request, response->json);
        g_autofree char *line = json_to_line(response->json);
        response->type = "application/json";
        response->body = g_strconcat(line, "\n", NULL);
    }
}

static char *attachment(const char *filename)
{
    g_autofree char *safe =
        g_strcanon(g_strndup(filename, MAX_FILENAME_BYTES), FILENAME_CHARACTERS, '_');

    return g_strdup_printf("attachment; filename=\"%s%s\"", g_ascii_isalnum(*safe) ? "" : "file",
                           safe);
}

/* A browser answers a challenge with a dialogue. That must not hide a page of ours, or spring from
 * a page's script once its session has ended. */
static bool challenges(const Response *response, const Request *request)
{
    return response->status == UNAUTHORIZED && g_strcmp0(response->type, HTTP_HTML) != 0 &&
           !(site_owns(request) && json_text(request->headers, "referer"));
}

bool response_send(Response *response, const Request *request, struct MHD_Connection *connection)
{
    write_body(response, request);
    size_t size = response->size || !response->body ? response->size : strlen(response->body);
    g_autofree char *disposition = response->filename ? attachment(response->filename) : NULL;
    const char *const headers[][2] = {
        {"Content-Type", response->type},
        {"Content-Security-Policy", PAGE_POLICY},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "same-origin"}, /* with no-referrer, our own forms would lack Origin */
        {"Cache-Control", response->caching ? response->caching : "no-store"},
        {"Content-Disposition", disposition},
        {"Location", response->location},
        {"Set-Cookie", response->cookie},
        {"WWW-Authenticate", challenges(response, request) ? CHALLENGE : NULL},
    };
    /* The body lasts until the exchange is completed. */
    struct MHD_Response *reply =
        MHD_create_response_from_buffer(size, response->body, MHD_RESPMEM_PERSISTENT);

    if (!reply)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
        if (headers[i][1])
            MHD_add_response_header(reply, headers[i][0], headers[i][1]);
    }
    enum MHD_Result result = MHD_queue_response(connection, response->status, reply);
    MHD_destroy_response(reply);
    return result == MHD_YES;
}
