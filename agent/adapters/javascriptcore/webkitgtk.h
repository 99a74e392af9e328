/* All that we know of WebKitGTK, the port that brings the engine to Linux: how its library is told
 * from others, and which layout each of its versions has. */
#ifndef JITTOP_JAVASCRIPTCORE_WEBKITGTK_H
#define JITTOP_JAVASCRIPTCORE_WEBKITGTK_H

#include "layout.h"

#include <stddef.h>

#define WEBKITGTK_SYMBOL "JSGlobalContextCreate"
#define WEBKITGTK_VERSION_SYMBOLS                                                                  \
    "jsc_get_major_version", "jsc_get_minor_version", "jsc_get_micro_version"
#define WEBKITGTK_KNOWN_VERSIONS "2.48 to 2.52"

/* An idle thread that has one of these on its stack runs an event loop. */
#define WEBKITGTK_EVENT_LOOPS "WTF::RunLoop::run", "g_main_loop_run", "g_main_context_iteration"

/* Gives the release of this version or the last before it. The checks tell whether it fits. */
static inline struct jsc_release webkitgtk_release(unsigned minor_version)
{
    static const struct {
        unsigned minor_version;
        struct jsc_release release;
    } versions[] = {
        {48, {true, 8, 25, 0x10, 0x140, 0x608, 0x61b, 0x48}},
        {50, {true, 8, 25, 0x18, 0x148, 0x630, 0x642, 0x50}},
        {52, {true, 10, 30, 0x18, 0x148, 0x610, 0x622, 0x50}},
    };
    size_t index = sizeof versions / sizeof *versions - 1;
    while (index > 0 && versions[index].minor_version > minor_version)
        index--;
    struct jsc_release release = versions[index].release;
    release.is_known = versions[index].minor_version == minor_version;
    return release;
}

#endif
