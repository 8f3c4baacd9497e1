/* From which folder pip installed a file, by the direct_url.json and the RECORD of its package. */
#pragma once

#include <glib.h>

typedef struct PipRecords PipRecords;

PipRecords *pip_records_new(void);
void pip_records_free(PipRecords *records);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PipRecords, pip_records_free)

/* The end of `path` that follows site-packages/ or dist-packages/, or NULL. */
const char *pip_installed_path(const char *path);

/* The real path of that folder. NULL if the file came from elsewhere, or by an editable install. */
const char *pip_records_source(PipRecords *records, const char *path);
