/* Tells what a frame in generated code or in the interpreter is. All of these keep a frame pointer,
 * but a stub uses its caller's, and what a frame's slots hold may be left from an earlier call. */
#ifndef JITTOP_JAVASCRIPTCORE_FRAMES_H
#define JITTOP_JAVASCRIPTCORE_FRAMES_H

#include "code.h"
#include "library.h"

enum jsc_frame_kind {
    JSC_FRAME_UNKNOWN,
    JSC_FRAME_SCRIPT,  /* a function or script in JavaScript */
    JSC_FRAME_HOST,    /* a native function that JavaScript called */
    JSC_FRAME_LINKING, /* a call whose callee is being found, and perhaps parsed */
    JSC_FRAME_WASM,
    JSC_FRAME_FOREIGN /* called by native code: a regular expression, or the entry to the VM */
};

struct jsc_frame {
    enum jsc_frame_kind kind;
    bool is_interpreted;
    struct native_frame caller;

    uint64_t host_name; /* a string, or 0 */

    struct jsc_code code; /* of a script's frame */
    struct jsc_origin origin;
    bool is_in_stub; /* such as an inline cache, which has no frame of its own */
};

struct jsc_stack {
    const struct sample *sample;
    struct target *target;
    const struct jsc_memory *memory;
    const struct jsc_library *library;
};

/* `calls_native` says that the frame within this one is a native function's. */
struct jsc_frame jsc_frame_read(const struct jsc_stack *stack, const struct native_frame *at,
                                bool calls_native);

#endif
