/* Says why a sampled function is not optimised, in tables of its own. */
#ifndef JITTOP_JAVASCRIPTCORE_TROUBLES_H
#define JITTOP_JAVASCRIPTCORE_TROUBLES_H

#include "functions.h"
#include "library.h"

void jsc_troubles_check(struct jsc_functions *functions, const struct jsc_library *library,
                        struct jsc_known_function *known);

#endif
