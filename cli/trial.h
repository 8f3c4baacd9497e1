/* One round of a job on the working tree, to see whether it works. */
#pragma once

#include "cli/local.h"
#include "core/render/document.h"

/* Returns a forecast (see core/report/forecast.h). `request` is loaded, and `cache` may be NULL. */
json_t *trial_run(Request *request, const char *cache, const Stop *stop, GError **error);

/* Turns the forecast's failure, if it has one, into an error. */
bool trial_check(const json_t *forecast, GError **error);

/* Its warnings and cases. */
void trial_render(Document *document, const json_t *forecast);
