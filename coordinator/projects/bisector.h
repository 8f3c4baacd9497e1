/* Carries bisections forward, one run at a time. core/project/bisect.h makes the decisions. */
#pragma once

#include "coordinator/projects/project_context.h"

bool bisector_tend(const ProjectContext *context, GError **error);
