/* Parameters that benchmarks spell into the names of their cases. */
#pragma once

#include "core/base/json.h"

/* Adds to `parameters`, as strings, those in a name such as "copy/1024/threads:4", "gemm/64x32" or
 * "sum[n=4,type=f32]". Unnamed ones become arg0, arg1 and so on. Returns the rest of the name. */
char *name_split(const char *name, json_t *parameters);

/* Adds each scalar member of `object` to `parameters`, as a string. */
void name_add_parameters(json_t *parameters, json_t *object);

/* Returns the parameters as axes: "4096.0" and "2^12" are the number 4096. */
json_t *name_axes(json_t *parameters);

/* Returns `command` with {key} wherever a parameter's value stands as a word of its own. */
char *name_without_values(const char *command, json_t *parameters);
