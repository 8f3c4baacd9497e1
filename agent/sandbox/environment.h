/* The environment in which a side is built and run. All results are new lists. */
#pragma once

#include "core/job/job.h"

/* For `compare`: the user's own, less our secrets and whatever would lead git to their clone, or
 * pip to a folder that both sides share. */
GStrv environment_inherited(void);

/* For the farm: only what is needed to find the toolchain, and the variables named in `also`. */
GStrv environment_clean(const char *const *also);

/* Whether "NAME=VALUE" is one of the variables that lead to the host's tools. */
bool environment_names_tools(const char *entry);

/* Takes `env`, and returns it without those, and with the image's own PATH. */
GStrv environment_for_image(GStrv env);

/* What a container launcher needs of our own. */
GStrv environment_for_launcher(void);

/* Adds the job's and the variant's settings, and describes the device. This is all of the
 * environment that a build's cache key covers. */
GStrv environment_for_job(GStrv base, const Job *job, const Variant *variant,
                          const json_t *devices);

/* Adds what differs between one side's folder and another's, and between devices of one model.
 * The job's own settings win. */
GStrv environment_in(GStrv env, const char *side_dir, const json_t *devices, const Job *job,
                     const Variant *variant);

/* Adds a folder to one end of the search path `name`. Takes `env`. */
GStrv environment_extend(GStrv env, const char *name, const char *folder, bool in_front);

/* The variables that can affect a build, as text for a cache key. */
char *environment_fingerprint(GStrv env);

/* Search paths that lead into the user's clone would give both sides the same code. This puts the
 * same folder of `checkout` before each; they stay, for the sake of ignored ones such as a virtual
 * environment. Takes `env`. */
GStrv environment_redirect(GStrv env, const char *origin, const char *checkout);

/* Has every Python run agent/build/sitecustomize.py, which does the same for editable installs, and
 * prefers the side's own. `origin` may be NULL. Takes `env`. */
GStrv environment_steer_python(GStrv env, const char *origin);
