#include "source/remote/http.h"

#include <curl/curl.h>

enum { CONNECT_TIMEOUT_S = 60, STALL_TIMEOUT_S = 120, MAX_SKIPPED_BYTES = 1 << 20 };

struct Http {
    CURL *curl;
    const MirrorOptions *options;
};

typedef struct {
    const Http *http;
    const HttpRequest *request;
    size_t skipped;
    bool dropped;
} Transfer;

void http_reply_clear(HttpReply *reply)
{
    g_free(reply->redirect);
    *reply = (HttpReply){0};
}

Http *http_new(const MirrorOptions *options)
{
    Http *http = g_new0(Http, 1);

    http->options = options;
    return http;
}

void http_free(Http *http)
{
    if (http)
        curl_easy_cleanup(http->curl);
    g_free(http);
}

void http_authenticate(const Http *http, HttpRequest *request, const Url *url)
{
    const Credential *credential = url_credential(url, http->options);

    if (!credential)
        return;
    request->username = credential->username ? credential->username : url->user ? url->user : "git";
    request->password = credential->password;
}

static size_t on_body(char *data, size_t size, size_t count, void *context)
{
    Transfer *transfer = context;
    const HttpRequest *request = transfer->request;
    const MirrorOptions *options = transfer->http->options;
    long status = 0;

    curl_easy_getinfo(transfer->http->curl, CURLINFO_RESPONSE_CODE, &status);
    if (options->on_progress)
        options->on_progress(options->context);
    if (status == 200) {
        transfer->dropped =
            !request->on_data || !request->on_data(request->context, data, size * count);
    } else {
        /* libcurl works out a redirect's target only for a reply that was read to its end. */
        transfer->skipped += size * count;
        transfer->dropped = transfer->skipped > MAX_SKIPPED_BYTES;
    }
    return transfer->dropped ? 0 : size * count;
}

static void configure(const Http *http, const HttpRequest *request)
{
    CURL *curl = http->curl;

    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    /* Some servers speak git's protocol only to clients that are named so. */
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "git/2.0 (benchfarm " BENCHFARM_VERSION ")");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_TIMEOUT_S);
    if (http->options->ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, http->options->ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, (char *)NULL);
    }
    if (request->password) {
        curl_easy_setopt(curl, CURLOPT_USERNAME, request->username);
        curl_easy_setopt(curl, CURLOPT_PASSWORD, request->password);
    }
    if (request->body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
}

bool http_send(Http *http, const HttpRequest *request, HttpReply *reply, GError **error)
{
    Transfer transfer = {.http = http, .request = request};
    struct curl_slist *headers = NULL;
    char why[CURL_ERROR_SIZE] = "";
    const char *redirect = NULL;

    if (!g_str_has_prefix(request->url, "https://") && !g_str_has_prefix(request->url, "http://"))
        return bf_fail(error, BF_ERROR_INPUT, "the address is neither HTTP nor HTTPS");
    if (!http->curl)
        http->curl = curl_easy_init();
    if (!http->curl)
        return bf_fail(error, BF_ERROR_SYSTEM, "cannot start libcurl");

    for (const char *const *line = request->headers; line && *line; line++)
        headers = curl_slist_append(headers, *line);
    configure(http, request);
    curl_easy_setopt(http->curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(http->curl, CURLOPT_ERRORBUFFER, why);
    curl_easy_setopt(http->curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(http->curl, CURLOPT_WRITEDATA, &transfer);
    CURLcode result = curl_easy_perform(http->curl);

    curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &reply->status);
    curl_easy_getinfo(http->curl, CURLINFO_REDIRECT_URL, &redirect);
    g_free(reply->redirect);
    reply->redirect = g_strdup(redirect);
    curl_easy_reset(http->curl);
    curl_slist_free_all(headers);

    if (result == CURLE_OK || transfer.dropped)
        return true;
    if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE)
        return bf_fail(error, BF_ERROR_INPUT,
                       "%s; a private authority's certificate goes under \"ca_file\" in the "
                       "coordinator's configuration",
                       *why ? why : curl_easy_strerror(result));
    return bf_fail(error, BF_ERROR_SYSTEM, "%s", *why ? why : curl_easy_strerror(result));
}

bool http_check_status(const HttpRequest *request, const Url *url, long status, GError **error)
{
    g_autofree char *host = url_authority(url);
    bool refused = status == 401 || status == 403;

    if (status == 200)
        return true;
    if (refused && request->password)
        return bf_fail(error, BF_ERROR_INPUT, "%s refused the password of \"%s\" (HTTP %ld)", host,
                       request->username, status);
    if (refused && url->scheme == URL_HTTP)
        return bf_fail(error, BF_ERROR_INPUT,
                       "%s wants a password (HTTP %ld), and passwords are sent over HTTPS only",
                       host, status);
    if (refused)
        return bf_fail(error, BF_ERROR_INPUT,
                       "%s wants a password (HTTP %ld): check the URL, or give one for that host "
                       "under \"credentials\" in the coordinator's configuration",
                       host, status);
    if (status == 404 || status == 410)
        return bf_fail(error, BF_ERROR_INPUT, "%s has no such repository (HTTP %ld)", host, status);
    return bf_fail(error, BF_ERROR_SYSTEM, "%s answered with HTTP %ld", host, status);
}
