#include "coordinator/runs/fetcher.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/side.h"
#include "source/pair.h"
#include "source/remote/mirror.h"
#include "source/remote/url.h"
#include "system/process.h"

#define FETCH_TIMEOUT_S 7200

/* After the operator's own, which therefore come first. */
static bool add_forge_credential(const Farm *farm, const char *url, json_t *credentials,
                                 GError **error)
{
    g_autoptr(Url) parsed = url_parse(url, NULL);
    const GPtrArray *projects = farm->config->projects;

    for (guint i = 0; parsed && parsed->scheme == URL_HTTPS && i < projects->len; i++) {
        const Project *project = projects->pdata[i];
        if (!project->webhooks || !g_str_equal(project->repository, url))
            continue;
        g_autoptr(Forge) forge = project_open_forge(project, farm->stop, error);
        json_t *credential = forge ? forge_git_credential(forge, error) : NULL;
        g_autofree char *host = url_authority(parsed);
        json_put_text(credential, "host", host);
        return json_array_append_new(credentials, credential) == 0;
    }
    return true;
}

json_t *fetcher_ask(const Farm *farm, const char *store, const char *url, json_t *question,
                    GError **error)
{
    g_autoptr(json_t) config = json_deep_copy(farm->config->doc);
    g_autoptr(json_t) request =
        json_pack("{ss ss sO sO si}", "store", store, "url", url, "question", question, "config",
                  config, "stall_s", farm->config->fetch_stall_s);

    json_object_del(config, "projects");
    if (!add_forge_credential(farm, url, json_member(config, "credentials", json_array), error))
        return NULL;
    g_autofree char *input = json_to_line(request);
    ProcessSpec spec = {.argv = (const char *[]){"/proc/self/exe", "fetch", NULL},
                        .input = input,
                        .stop = farm->stop};
    g_autofree char *output = process_run(&spec, "the fetch", FETCH_TIMEOUT_S, error);

    if (!output)
        return NULL;
    g_autoptr(json_t) reply = json_loads(output, 0, NULL);
    if (json_flag(reply, "stalled"))
        return bf_fail_null(error, BF_ERROR_SYSTEM,
                            "fetching %s made no progress for %d s (\"fetch_stall_s\")", url,
                            farm->config->fetch_stall_s);
    if (!reply || json_text(reply, "error"))
        return bf_fail_null(error, json_flag(reply, "input") ? BF_ERROR_INPUT : BF_ERROR_SYSTEM,
                            "%s", json_text_or(reply, "error", "the fetch gave no answer"));
    return g_steal_pointer(&reply);
}

static void on_stall(G_GNUC_UNUSED int number)
{
    static const char reply[] = "{\"stalled\": true}";
    _exit(write(STDOUT_FILENO, reply, sizeof reply - 1) < 0);
}

static void on_progress(void *request)
{
    alarm((unsigned)json_integer_or(request, "stall_s", 0));
}

static json_t *fetch(json_t *request, GError **error)
{
    const json_t *config = json_object_get(request, "config");
    g_auto(GStrv) allowed = json_to_strv(json_object_get(config, "repositories"));
    const json_t *question = json_object_get(request, "question");
    g_auto(GStrv) refs = json_to_strv(json_object_get(question, "refs"));
    g_autoptr(GArray) credentials = g_array_new(false, false, sizeof(Credential));

    json_each (entry, json_object_get(config, "credentials")) {
        Credential credential = {json_text(entry, "host"), json_text(entry, "username"),
                                 json_text(entry, "password"), json_text(entry, "ssh_key")};
        g_array_append_val(credentials, credential);
    }
    MirrorOptions options = {.allowed = (const char *const *)allowed,
                             .credentials = (const Credential *)credentials->data,
                             .credential_count = credentials->len,
                             .known_hosts = json_text(config, "known_hosts"),
                             .ca_file = json_text(config, "ca_file"),
                             .on_progress = on_progress,
                             .context = request};

    g_autoptr(Objects) objects = objects_open(json_text_or(request, "store", ""), error);
    if (!objects)
        return NULL;
    signal(SIGALRM, on_stall);
    on_progress(request);
    if (g_strv_length(refs) != SIDES)
        return mirror_survey(objects, json_text_or(request, "url", ""), question, &options, error);
    g_autoptr(GPtrArray) snapshots = mirror_snapshots(objects, json_text_or(request, "url", ""),
                                                      (const char *const *)refs, &options, error);
    alarm(0);
    return snapshots ? pair_describe(objects, snapshots->pdata[LEGACY], snapshots->pdata[CANDIDATE],
                                     json_object_get(question, "overlay"), error)
                     : NULL;
}

ExitStatus fetcher_command(const Subcommand *self, int argc, char **argv, GError **error)
{
    g_auto(GStrv) arguments = options_parse(self, (GOptionEntry[]){{0}}, argc, argv, 0, 0, error);
    g_autoptr(json_t) request = arguments ? json_loadf(stdin, 0, NULL) : NULL;
    g_autoptr(GError) why = NULL;

    if (!json_object_get(request, "question"))
        return EXIT_USAGE;
    g_autoptr(json_t) reply = fetch(request, &why);
    alarm(0);
    if (!reply) {
        reply = json_pack("{sb}", "input", bf_error_is(why, BF_ERROR_INPUT));
        json_put_text(reply, "error", why->message);
    }
    json_dumpf(reply, stdout, 0);
    return EXIT_PASS;
}
