/* What the loader and the adapter agree on. */
#ifndef JITTOP_JAVASCRIPTCORE_ADAPTER_H
#define JITTOP_JAVASCRIPTCORE_ADAPTER_H

#include "agent/adapters/common/loader.h"

/* JSC::initialize(), which runs before any VM is made and after which options are frozen. */
#define INITIALIZE_SYMBOL "_ZN3JSC10initializeEv"

enum moment { BEFORE_MAIN, BEFORE_INITIALIZE };

/* Starts watching the library that defines `initialize`. Later calls restart a forked child's
 * agent, and otherwise do nothing. The adapter calls `after_fork` in each child, since no function
 * for that has one name in every C library. */
EXPORTED void jittop_javascriptcore_attach(void *initialize, enum moment moment,
                                           void (*after_fork)(void));

#endif
