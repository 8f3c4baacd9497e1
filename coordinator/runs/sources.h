/* Each project's store of git objects. It is a cache: mirrors are fetched again, and uploads are
 * read back from the database, whenever a tree turns out to be missing. */
#pragma once

#include "coordinator/context.h"
#include "core/job/run.h"
#include "source/objects.h"
#include "system/files.h"

/* The project that uploads called `name` belong to. A mirrored project is named by its URL. */
char *sources_upload_project(const char *name);

/* Fetches `url`, and returns what pair_describe() does. */
json_t *sources_fetch(const Farm *farm, const char *url, const char *const refs[SIDES],
                      const Job *job, GError **error);

/* Fetches `url`, and returns what survey_repository() does. */
json_t *sources_survey(const Farm *farm, const char *url, json_t *question, GError **error);

/* Checks and keeps an uploaded pack. `trees` is separated by commas. */
bool sources_accept(const Farm *farm, const char *project, const char *trees, const char *path,
                    GError **error);

/* Opens the run's store, with both of its trees in it. */
Objects *sources_open(const Farm *farm, const Run *run, GError **error);

/* A folder for files on their way in or out. */
TempPath *sources_scratch(const Farm *farm, GError **error);

/* Removes the stores that have not been used for so long. They are filled again when needed. */
void sources_prune(const Farm *farm, int age_s);
