/* The library in LD_PRELOAD. It is in every process, so it needs only libc, and loads the adapter
 * only when JavaScriptCore is about to start.
 *
 * It stands in for JSC::initialize(). By then the program has chosen its own options, which an
 * earlier start would cut short, and a JavaScriptCore that came by dlopen is seen too. */
#include "adapter.h"

#include <link.h>
#include <stddef.h>
#include <stdint.h>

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
    struct link_map *object = NULL;
    void *handle = dladdr(address, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (handle) {
        dlinfo(handle, RTLD_DI_LINKMAP, &object);
        dlclose(handle);
    }
    return object;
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
    __typeof__(jittop_javascriptcore_attach) *entry =
        loader_load("adapter.so", "jittop_javascriptcore_attach", RTLD_LOCAL);
    if (entry)
        entry(real, moment, forget_callers);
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
    void *real = loader_find_next(INITIALIZE_SYMBOL);
    if (!real)
        return;
    int saved_errno = errno;
    attach(real, BEFORE_MAIN);
    dlerror(); /* Our failed look-ups are not the program's. */
    errno = saved_errno;
}

/* This does what the file `inject` does, for a child that is given ASAN_OPTIONS of its own. */
const char *sanitizer_defaults(void)
{
    return "verify_asan_link_order=0";
}
