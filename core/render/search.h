/* The part of a rendered report that shows the crossover search. */
#pragma once

#include "core/base/json.h"
#include "core/render/document.h"

void render_search(Document *document, const json_t *report);
