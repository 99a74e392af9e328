/* What the loader and the adapter agree on. */
#ifndef JITTOP_JAVASCRIPTCORE_ADAPTER_H
#define JITTOP_JAVASCRIPTCORE_ADAPTER_H

#define EXPORTED __attribute__((visibility("default")))

/* JSC::initialize(), which runs before any VM is made and after which options are frozen. */
#define INITIALIZE_SYMBOL "_ZN3JSC10initializeEv"

enum moment { BEFORE_MAIN, BEFORE_INITIALIZE };

/* Starts watching the library that defines `initialize`. Later calls restart a forked child's
 * agent, and otherwise do nothing. */
EXPORTED void jittop_javascriptcore_attach(void *initialize, enum moment moment);

#endif
