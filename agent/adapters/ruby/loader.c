/* Ruby makes the symbols of an extension's libraries global, where libuv's and msgpack-c's would
 * replace those of any gem with its own copy. So Ruby loads this, and this loads the adapter. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

__attribute__((visibility("default"))) void Init_jittop_ruby(void)
{
    static const char anchor;
    Dl_info self;
    const char *slash;
    if (!dladdr(&anchor, &self) || !(slash = strrchr(self.dli_fname, '/')))
        return;

    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/jittop_adapter.so", (int)(slash - self.dli_fname),
             self.dli_fname);
    void *adapter = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *initialise = adapter ? dlsym(adapter, "Init_jittop_ruby") : NULL;
    if (initialise)
        ((void (*)(void))initialise)();
}
