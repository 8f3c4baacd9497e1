#include "cli/client.h"

#include <curl/curl.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/progress.h"
#include "core/base/text.h"
#include "system/files.h"
#include "system/stop.h"

/* The coordinator answers a submission only when it has fetched the repository. */
enum { CONNECT_TIMEOUT_S = 10, GET_TIMEOUT_S = 60, POST_TIMEOUT_S = 7500 };
enum { MAX_REPLY_BYTES = 512 * 1024 * 1024 };
enum { FIRST_RETRY_MS = 100, LAST_RETRY_MS = 5000 };

struct Client {
    char *url, *token;
    CURL *curl;
    bool in_doubt; /* whether the last request may have taken effect, though it failed */
};

Client *client_new(const char *url, const char *token)
{
    Client *client = g_new(Client, 1);
    size_t length = strlen(url);

    while (length > 0 && url[length - 1] == '/')
        length--;
    *client =
        (Client){g_strndup(url, length), g_strstrip(g_strdup(token)), curl_easy_init(), false};
    return client;
}

Client *client_from_environment(GError **error)
{
    const char *url = g_getenv("BENCHFARM_URL"), *token = g_getenv("BENCHFARM_TOKEN");

    if (!url || !*url || !token || !*token)
        return bf_fail_null(error, BF_ERROR_INPUT,
                            "%s is not set. For a farm from `benchfarm up --state DIR`, run: "
                            "set -a; . DIR/env; set +a",
                            url && *url ? "BENCHFARM_TOKEN" : "BENCHFARM_URL");
    if (!g_str_has_prefix(url, "http://") && !g_str_has_prefix(url, "https://"))
        return bf_fail_null(error, BF_ERROR_INPUT,
                            "BENCHFARM_URL must start with http:// or https://");
    g_autoptr(Client) client = client_new(url, token);
    if (!text_is_plain_word(client->token))
        return bf_fail_null(error, BF_ERROR_INPUT, "BENCHFARM_TOKEN does not hold a token");
    return g_steal_pointer(&client);
}

void client_free(Client *client)
{
    if (!client)
        return;
    curl_easy_cleanup(client->curl);
    g_free(client->url);
    g_free(client->token);
    g_free(client);
}

const char *client_url(const Client *client)
{
    return client->url;
}

char *client_path(const char *collection, const char *id, const char *rest)
{
    g_autofree char *escaped = g_uri_escape_string(id, NULL, false);
    return g_strconcat("/api/v1/", collection, "/", escaped, rest, NULL);
}

void client_add_query(GString *path, const char *key, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(path, "%c%s=", strchr(path->str, '?') ? '&' : '?', key);
    g_string_append_uri_escaped(path, value, NULL, false);
}

static size_t collect(char *bytes, size_t size, size_t count, void *context)
{
    GString *reply = context;

    g_string_append_len(reply, bytes, (gssize)(size * count));
    return reply->len > MAX_REPLY_BYTES ? 0 : size * count;
}

/* The caller has reset the handle and set any body, whose type is `content_type`. That and `key`
 * are whole headers, or NULL. */
static json_t *perform(Client *client, const char *path, const char *content_type, const char *key,
                       GError **error)
{
    CURL *curl = client->curl;
    g_autofree char *url = g_strconcat(client->url, path, NULL);
    g_autofree char *authorization = g_strconcat("Authorization: Bearer ", client->token, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    struct curl_slist *headers = curl_slist_append(NULL, authorization);
    const char *ca_file = g_getenv("BENCHFARM_CA_FILE");
    long status = 0, sent = 0;

    if (content_type)
        headers = curl_slist_append(headers, content_type);
    if (key)
        headers = curl_slist_append(headers, key);
    if (g_str_has_prefix(strstr(url, "://"), "://127.0.0.1:"))
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
    if (ca_file && *ca_file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)(content_type ? POST_TIMEOUT_S : GET_TIMEOUT_S));
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, text);
    CURLcode code = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(curl, CURLINFO_REQUEST_SIZE, &sent);
    curl_slist_free_all(headers);

    client->in_doubt = sent > 0;
    if (code != CURLE_OK)
        return bf_fail_null(error, BF_ERROR_SYSTEM, "cannot reach the farm at %s: %s", client->url,
                            curl_easy_strerror(code));
    g_autoptr(json_t) reply = json_loadb(text->str, text->len, 0, NULL);
    if (status / 100 == 2 && json_is_object(reply))
        return g_steal_pointer(&reply);
    BfErrorCode kind = status / 100 == 5 ? BF_ERROR_SYSTEM : BF_ERROR_INPUT;
    /* A proxy's own error says nothing of what the coordinator did. */
    client->in_doubt = !json_text(reply, "error") || json_flag(reply, "in_doubt");
    if (json_text(reply, "error"))
        return bf_fail_null(error, kind, "%s%s", json_text(reply, "error"),
                            status == 401 || status == 403 ? " (BENCHFARM_TOKEN)" : "");
    return bf_fail_null(error, kind, "%s gave HTTP status %ld, and no answer from a coordinator",
                        client->url, status);
}

json_t *client_get(Client *client, const char *path, GError **error)
{
    curl_easy_reset(client->curl);
    return perform(client, path, NULL, NULL, error);
}

static json_t *post(Client *client, const char *path, const json_t *body, const char *key,
                    GError **error)
{
    g_autofree char *text = json_to_line(body);

    curl_easy_reset(client->curl);
    curl_easy_setopt(client->curl, CURLOPT_POSTFIELDS, text);
    /* If a kept connection broke, libcurl would send the request again and not say so. */
    curl_easy_setopt(client->curl, CURLOPT_FRESH_CONNECT, 1L);
    return perform(client, path, "Content-Type: application/json", key, error);
}

json_t *client_post(Client *client, const char *path, const json_t *body, GError **error)
{
    return post(client, path, body, NULL, error);
}

json_t *client_create(Client *client, const char *path, const json_t *body, GError **error)
{
    g_autofree char *random = random_hex(16);
    g_autofree char *key = g_strconcat("Idempotency-Key: ", random, NULL);
    double give_up_s = 0;

    for (int pause_ms = FIRST_RETRY_MS;; pause_ms = MIN(2 * pause_ms, LAST_RETRY_MS)) {
        g_autoptr(GError) why = NULL;
        json_t *reply = post(client, path, body, key, &why);

        if (reply)
            return reply;
        if (!bf_error_is(why, BF_ERROR_SYSTEM) || (!client->in_doubt && give_up_s == 0))
            return bf_fail_null(error, why->code, "%s", why->message);
        if (give_up_s == 0)
            give_up_s = clock_now_s() + CLIENT_OUTAGE_S;
        if (clock_now_s() > give_up_s)
            return bf_fail_null(error, BF_ERROR_SYSTEM,
                                "%s. The farm may have taken the request: see `benchfarm runs` "
                                "before you repeat it",
                                why->message);
        progress_show("the answer was lost, so asking again; %s", why->message);
        g_usleep((gulong)pause_ms * 1000);
    }
}

json_t *client_post_file(Client *client, const char *path, const char *file, GError **error)
{
    struct stat info;
    FILE *stream = stat(file, &info) == 0 ? fopen(file, "rbe") : NULL;

    if (!stream) {
        files_fail(error, "read", file);
        return NULL;
    }
    curl_easy_reset(client->curl);
    curl_easy_setopt(client->curl, CURLOPT_POST, 1L);
    curl_easy_setopt(client->curl, CURLOPT_READDATA, stream);
    curl_easy_setopt(client->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)info.st_size);
    /* The stream cannot be sent again if a kept connection turns out to be dead. */
    curl_easy_setopt(client->curl, CURLOPT_FRESH_CONNECT, 1L);
    json_t *reply =
        perform(client, path, "Content-Type: application/x-git-packed-objects", NULL, error);
    fclose(stream);
    return reply;
}
