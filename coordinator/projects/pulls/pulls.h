/* Keeps up with a project's pull requests. */
#pragma once

#include "coordinator/projects/project_context.h"

/* Polls the forge if it is time, and looks at those that are due. */
bool pulls_tend(const ProjectContext *context, GError **error);
