#include "agent/daemon/enrol.h"

#include <string.h>

#include "core/base/text.h"
#include "forge/web.h"
#include "system/daemon.h"
#include "system/files.h"

#define SETTINGS "agent.json"

enum { REASON_CHARS = 300 };

static bool is_valid(const json_t *settings)
{
    const json_t *endpoints = json_object_get(settings, "coordinators");
    g_auto(GStrv) texts = json_to_strv(endpoints);

    return *texts && g_strv_length(texts) == json_array_size(endpoints) &&
           text_is_hex(json_text(settings, "coordinator_key"), KEY_DIGITS);
}

static json_t *post(const Enrolment *enrolment, const json_t *body, GError **error)
{
    const char *slash = g_str_has_suffix(enrolment->url, "/") ? "" : "/";
    g_autofree char *url = g_strconcat(enrolment->url, slash, "api/v1/agents", NULL);
    g_autofree char *header = g_strconcat("Authorization: Bearer ", enrolment->token, NULL);
    g_autoptr(Web) web = web_new(enrolment->ca_file, NULL);
    g_auto(WebReply) reply = {0};

    if (!web_check_url(url, error) ||
        !web_send(web, &(WebRequest){"POST", url, (const char *[]){header, NULL}, body}, &reply,
                  error))
        return NULL;
    g_autoptr(json_t) answer = json_loadb(reply.body->str, reply.body->len, 0, NULL);
    if (reply.status / 100 != 2) {
        g_autofree char *why = text_clip(json_text_or(answer, "error", "no reason"), REASON_CHARS);
        return bf_fail_null(error, reply.status / 100 == 4 ? BF_ERROR_INPUT : BF_ERROR_SYSTEM,
                            "the farm did not enrol \"%s\" (HTTP %ld): %s", json_text(body, "name"),
                            reply.status, why);
    }
    if (!is_valid(answer))
        return bf_fail_null(error, BF_ERROR_SYSTEM, "the answer from %s names no coordinator", url);
    return g_steal_pointer(&answer);
}

bool enrol(const char *state_dir, const Key *key, const Enrolment *enrolment, GError **error)
{
    g_autofree char *path = g_build_filename(state_dir, SETTINGS, NULL);
    g_autofree char *hex = key_format(key);
    g_autoptr(json_t) body = json_pack("{ss}", "key", hex);

    if (!enrolment->token || !*enrolment->token || strpbrk(enrolment->token, "\r\n"))
        return bf_fail(error, BF_ERROR_INPUT,
                       "set BENCHFARM_TOKEN to a token with the scope \"enrol\", on one line");
    json_put_text(body, "name", enrolment->name ? enrolment->name : g_get_host_name());
    g_autoptr(json_t) answer = post(enrolment, body, error);
    if (!answer || !files_make_own_dir(state_dir, error) || !files_write_json(path, answer, error))
        return false;
    daemon_log("enrolled as %s", json_text_or(answer, "name", "?"));
    return true;
}

json_t *enrol_recall(const char *state_dir, GError **error)
{
    g_autofree char *path = g_build_filename(state_dir, SETTINGS, NULL);

    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return json_object();
    g_autoptr(json_t) settings = files_read_json(path, error);
    if (settings && !is_valid(settings))
        return bf_fail_null(error, BF_ERROR_INPUT,
                            "%s must have \"coordinators\", a list of endpoints, and "
                            "\"coordinator_key\", of %d hex digits",
                            path, KEY_DIGITS);
    return g_steal_pointer(&settings);
}
