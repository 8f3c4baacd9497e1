/* Lays a report out for people: the verdict and the worst cases first, the command last. */
#pragma once

#include "core/base/json.h"
#include "core/render/document.h"

char *render_report(const json_t *report, Format format);
