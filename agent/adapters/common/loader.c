#include "loader.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#pragma weak snprintf
#pragma weak strrchr

/* Only glibc has this. */
__attribute__((weak)) const char *gnu_get_libc_version(void);

void *loader_find_next(const char *symbol)
{
    if (!dlsym)
        return NULL;
    int saved_errno = errno;
    void *found = dlsym(RTLD_NEXT, symbol);
    dlerror();
    errno = saved_errno;
    return found;
}

static bool has_our_libc(void)
{
#ifdef __GLIBC__
    return gnu_get_libc_version != NULL;
#else
    return gnu_get_libc_version == NULL;
#endif
}

void *loader_load(const char *file, const char *symbol, int flags)
{
    static const char anchor;
    Dl_info self;
    if (!dlsym || !has_our_libc() || !dladdr(&anchor, &self))
        return NULL;
    const char *slash = strrchr(self.dli_fname, '/');
    if (!slash)
        return NULL;

    int saved_errno = errno;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/%s", (int)(slash - self.dli_fname), self.dli_fname, file);
    void *adapter = dlopen(path, RTLD_NOW | flags);
    void *found = adapter ? dlsym(adapter, symbol) : NULL;
    dlerror();
    errno = saved_errno;
    return found;
}
