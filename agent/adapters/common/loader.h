/* For a loader: a small library that a VM or LD_PRELOAD brings in, and that loads an adapter.
 *
 * A preloaded one may meet glibc of any age, musl, or no C library at all, and a name that is
 * missing ends the program. So a loader names each function weakly, and calls none of them before
 * it has found its VM. */
#ifndef JITTOP_ADAPTERS_LOADER_H
#define JITTOP_ADAPTERS_LOADER_H

#include <dlfcn.h>
#include <errno.h>

#pragma weak __errno_location
#pragma weak dladdr
#pragma weak dlclose
#pragma weak dlerror
#pragma weak dlinfo
#pragma weak dlopen
#pragma weak dlsym

#define EXPORTED __attribute__((visibility("default")))

/* The next definition of `symbol` after this loader's own, or NULL. It works in any process, and
 * leaves errno and dlerror as they are at the start of a program. */
void *loader_find_next(const char *symbol);

/* Loads `file` from the loader's own folder, with these flags of dlopen besides RTLD_NOW, and
 * returns its `symbol`. Returns NULL if it cannot, or if the process has another C library than
 * the adapter was built for. */
void *loader_load(const char *file, const char *symbol, int flags);

#endif
