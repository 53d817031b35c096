#include "daemon/error.h"

bool fail(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error,
                      g_error_new_valist(PROFD_ERROR, PROFD_ERROR_FAILED, format, arguments));
    va_end(arguments);
    return false;
}

bool fail_usage(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(PROFD_ERROR, PROFD_ERROR_USAGE, format, arguments));
    va_end(arguments);
    return false;
}
