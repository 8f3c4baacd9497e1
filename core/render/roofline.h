/* The part of a report that holds cases against their device's peaks. */
#pragma once

#include "core/base/json.h"
#include "core/render/document.h"

void render_roofline(Document *document, const json_t *report);

/* A table of measured peaks beside the datasheet's, which may be NULL. */
void render_peaks(Document *document, const json_t *peaks, const json_t *datasheet);
