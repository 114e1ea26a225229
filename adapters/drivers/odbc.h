#ifndef ADAPTERS_DRIVERS_ODBC_H
#define ADAPTERS_DRIVERS_ODBC_H

#include "base/text.h"

/* The names of the drivers that are registered with unixODBC. */
Strings odbc_drivers(Arena *arena);

#endif
