/* Ruby makes the symbols of an extension's libraries global, where libuv's and msgpack-c's would
 * replace those of any gem with its own copy. So Ruby loads this, and this loads the adapter. */
#include "agent/adapters/common/loader.h"

EXPORTED void Init_jittop_ruby(void)
{
    void *initialise = loader_load("jittop_adapter.so", "Init_jittop_ruby", RTLD_LOCAL);
    if (initialise)
        ((void (*)(void))initialise)();
}
