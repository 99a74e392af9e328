/* All that we know of WebKitGTK, the port that brings the engine to Linux: how its library is told
 * from others, and which layout each of its versions has. */
#ifndef JITTOP_JAVASCRIPTCORE_WEBKITGTK_H
#define JITTOP_JAVASCRIPTCORE_WEBKITGTK_H

#include "layout.h"

#include <stddef.h>

#define WEBKITGTK_SYMBOL "JSGlobalContextCreate"
#define WEBKITGTK_VERSION_SYMBOLS                                                                  \
    "jsc_get_major_version", "jsc_get_minor_version", "jsc_get_micro_version"
#define WEBKITGTK_KNOWN_VERSIONS "2.48 to 2.54"

/* An idle thread that has one of these on its stack runs an event loop. */
#define WEBKITGTK_EVENT_LOOPS "WTF::RunLoop::run", "g_main_loop_run", "g_main_context_iteration"

/* Gives the release of this version or the last before it. The checks tell whether it fits. */
static inline struct jsc_release webkitgtk_release(unsigned minor_version)
{
    static const struct {
        unsigned minor_version;
        struct jsc_release release;
    } versions[] = {
        {48, {8, 25, 0x140, 0x48, 0x68, 28, 0x10, 0, 0, 0x5c8, 0x608, 0x61b}},
        {50, {8, 25, 0x148, 0x50, 0x68, 32, 0x18, 0, 0, 0x5c8, 0x630, 0x642}},
        {52, {10, 30, 0x148, 0x50, 0x68, 32, 0x18, 0, 0, 0x5c8, 0x610, 0x622}},
        {54, {8, 35, 0x160, 0x50, 0x70, 32, 0x18, 0x10, 0x10, 0x6e8, 0x730, 0x742}},
    };
    size_t index = sizeof versions / sizeof *versions - 1;
    while (index > 0 && versions[index].minor_version > minor_version)
        index--;
    struct jsc_release release = versions[index].release;
    if (versions[index].minor_version != minor_version)
        release.exit_kinds = 0; /* No check could tell that they are numbered otherwise. */
    return release;
}

#endif
