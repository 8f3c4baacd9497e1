#include "core/base/error.h"

GQuark bf_error_quark(void)
{
    return g_quark_from_static_string("benchfarm-error");
}

bool bf_error_is(const GError *error, BfErrorCode code)
{
    return g_error_matches(error, BF_ERROR, code);
}
