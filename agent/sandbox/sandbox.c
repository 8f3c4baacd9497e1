#include "agent/sandbox/sandbox.h"

#include <pwd.h>
#include <stdlib.h>

#include "agent/sandbox/exec_env.h"
#include "core/base/text.h"
#include "system/files.h"

enum { PROBE_TIMEOUT_S = 30, FIRST_PERSON_UID = 1000, REASON_CHARS = 300 };

static void hide(Sandbox *sandbox, const char *path)
{
    g_autofree char *real = path ? realpath(path, NULL) : NULL;

    if (real && !g_str_equal(real, "/"))
        json_array_append_new(sandbox->hidden, json_string(real));
}

static void list_hidden(Sandbox *sandbox, const char *policy_file)
{
    g_autofree char *above = g_path_get_dirname(sandbox->state_dir);
    g_autofree char *farm = g_build_filename(above, "farm.json", NULL);
    const struct passwd *user = getpwuid(geteuid());

    /* `benchfarm up` keeps the farm's token and keys beside the agent's folder. */
    hide(sandbox, g_file_test(farm, G_FILE_TEST_EXISTS) ? above : sandbox->state_dir);
    hide(sandbox, "/etc/benchfarm");
    hide(sandbox, policy_file);
    /* System accounts have such homes as /bin. */
    if (user && user->pw_uid >= FIRST_PERSON_UID)
        hide(sandbox, user->pw_dir);
    json_each (project, json_object_get(sandbox->policy->doc, "projects")) {
        const char *name;
        json_t *file;

        json_object_foreach (json_object_get(project, "secrets"), name, file)
            hide(sandbox, json_string_value(file));
    }
}

static char *probe(const Sandbox *sandbox)
{
    g_autofree char *program = g_find_program_in_path("bwrap");
    g_autoptr(GError) error = NULL;

    if (sandbox->policy->mode == POLICY_OFF)
        return g_strdup("the policy turns the sandbox off");
    if (!program)
        return g_strdup("bubblewrap (bwrap) is not installed");
    g_autoptr(ExecEnv) exec = exec_env_new(sandbox, NULL, NULL, (char *[]){NULL}, NULL);
    ProcessSpec spec = {
        .argv = (const char *[]){"/bin/sh", "-c", ":", NULL}, .dir = "/", .env = (char *[]){NULL}};
    g_autofree char *output =
        exec_env_run(exec, EXEC_PROBE, spec, "a trial", PROBE_TIMEOUT_S, &error);
    return output ? NULL : text_clip(error->message, REASON_CHARS);
}

Sandbox *sandbox_new(const char *policy_file, const char *state_dir, GError **error)
{
    g_autoptr(Sandbox) sandbox = g_new0(Sandbox, 1);
    g_autofree char *usual = g_build_filename(state_dir, "sandbox.json", NULL);
    const char *named = g_getenv("BENCHFARM_SANDBOX");

    if (!policy_file && named && *named)
        policy_file = named;
    if (!policy_file && g_file_test(usual, G_FILE_TEST_EXISTS))
        policy_file = usual;
    sandbox->policy = policy_load(policy_file, error);
    if (!sandbox->policy || !files_make_own_dir(state_dir, error))
        return NULL;
    sandbox->state_dir = g_canonicalize_filename(state_dir, NULL);
    sandbox->hidden = json_array();
    list_hidden(sandbox, policy_file);
    sandbox->trouble = probe(sandbox);
    return g_steal_pointer(&sandbox);
}

void sandbox_free(Sandbox *sandbox)
{
    if (!sandbox)
        return;
    policy_free(sandbox->policy);
    json_decref(sandbox->hidden);
    g_free(sandbox->state_dir);
    g_free(sandbox->trouble);
    g_free(sandbox);
}

const char *sandbox_trouble(const Sandbox *sandbox)
{
    return sandbox->trouble;
}

bool sandbox_refuses_jobs(const Sandbox *sandbox)
{
    return sandbox->trouble && sandbox->policy->mode == POLICY_REQUIRED &&
           !json_object_get(sandbox->policy->doc, "launcher");
}
