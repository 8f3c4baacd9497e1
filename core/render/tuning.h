/* The part of a rendered report that shows a tuning sweep. */
#pragma once

#include "core/base/json.h"
#include "core/render/document.h"

void render_tuning(Document *document, const json_t *report);
