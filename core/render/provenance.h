/* The part of a report that says what was compared, where and with what. */
#pragma once

#include "core/base/json.h"
#include "core/render/document.h"

void render_provenance(Document *document, const json_t *report);
