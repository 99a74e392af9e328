/* The library in LD_PRELOAD. It is in every process, so it needs only libc, and loads the adapter
 * only when JavaScriptCore is about to start.
 *
 * It stands in for JSC::initialize(). By then the program has chosen its own options, which an
 * earlier start would cut short, and a JavaScriptCore that came by dlopen is seen too. */
#include "adapter.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

EXPORTED void initialize(void) __asm__(INITIALIZE_SYMBOL);
EXPORTED const char *sanitizer_defaults(void) __asm__("__asan_default_options");

/* Only the first call of JSC::initialize() does anything, yet one comes with every string that an
 * embedder makes. These places have had theirs. */
enum { CALLERS = 251 };
static const void *_Atomic served[CALLERS];

static void forget_callers(void)
{
    for (size_t i = 0; i < CALLERS; i++)
        served[i] = NULL;
}

static struct link_map *object_at(const void *address)
{
    Dl_info info;
    void *object = NULL;
    return dladdr1(address, &info, &object, RTLD_DL_LINKMAP) ? object : NULL;
}

/* The first definition in `object` or one after it, each with the libraries that it needs. */
static void *search_from(const struct link_map *object)
{
    for (; object; object = object->l_next) {
        void *handle = dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
        if (!handle)
            continue;
        void *found = dlsym(handle, INITIALIZE_SYMBOL);
        if (found && object_at(found) != object_at(served))
            return found; /* The handle stays open: the library must outlive our pointers. */
        dlclose(handle);
    }
    return NULL;
}

/* What `caller` would have been bound to without us. After a tail call it may be anywhere. */
static void *real_initialize(const void *caller)
{
    void *found = dlsym(RTLD_NEXT, INITIALIZE_SYMBOL);
    if (!found)
        found = search_from(object_at(caller));
    return found ? found : search_from(object_at(served));
}

static void attach(void *real, enum moment moment)
{
    const char *loader = object_at(served)->l_name;
    const char *slash = strrchr(loader, '/');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*sadapter.so", slash ? (int)(slash + 1 - loader) : 0, loader);

    void *adapter = slash ? dlopen(path, RTLD_NOW) : NULL;
    __typeof__(jittop_javascriptcore_attach) *entry =
        adapter ? dlsym(adapter, "jittop_javascriptcore_attach") : NULL;
    if (entry)
        entry(real, moment);
}

void initialize(void)
{
    const void *caller = __builtin_return_address(0);
    const void *_Atomic *slot = &served[(uintptr_t)caller % CALLERS];
    if (*slot == caller)
        return;

    void (*real)(void) = real_initialize(caller);
    if (real) {
        attach(real, BEFORE_INITIALIZE);
        real();
        *slot = caller;
    }
    dlerror();
}

/* Some builds bind JSC::initialize() inside the library, where we cannot stand in for it. */
__attribute__((constructor)) static void before_main(void)
{
    int saved_errno = errno;
    pthread_atfork(NULL, NULL, forget_callers);
    void *real = dlsym(RTLD_NEXT, INITIALIZE_SYMBOL);
    if (real)
        attach(real, BEFORE_MAIN);
    dlerror(); /* Our failed look-ups are not the program's. */
    errno = saved_errno;
}

/* As in the file `inject`, for a child that is given ASAN_OPTIONS of its own. */
const char *sanitizer_defaults(void)
{
    return "verify_asan_link_order=0";
}
