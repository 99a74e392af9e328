/* Tells what a frame in generated code or in the interpreter is. All of these keep a frame pointer,
 * but a stub uses its caller's, and what a frame's slots hold may be left from an earlier call. */
#ifndef JITTOP_JAVASCRIPTCORE_FRAMES_H
#define JITTOP_JAVASCRIPTCORE_FRAMES_H

#include "objects/builtins.h"

enum jsc_frame_kind {
    JSC_FRAME_LOST,    /* past the copy of the stack, or no frame at all */
    JSC_FRAME_SCRIPT,  /* a function or script in JavaScript */
    JSC_FRAME_UNNAMED, /* one whose code has been freed, or may have taken another's place */
    JSC_FRAME_HOST,    /* a native function that JavaScript called */
    JSC_FRAME_WASM,
    JSC_FRAME_PASSAGE, /* a call on its way: a stub, a bound function, or a callee being parsed */
    JSC_FRAME_FOREIGN  /* called by native code: a regular expression, or the entry to the VM */
};

struct jsc_frame {
    enum jsc_frame_kind kind;
    bool is_interpreted;
    struct native_frame caller;

    struct jsc_host *host;

    struct jsc_code *code; /* of a script's frame */
    struct jsc_site *site;
    bool is_in_stub; /* such as an inline cache, which has no frame of its own */
};

/* `calls_native` says that the frame within this one is a native function's. */
void jsc_frame_read(struct jsc_vm *vm, const struct sample *sample, const struct native_frame *at,
                    bool calls_native, struct jsc_frame *frame);

/* Tells whether an address is in a library or a program, but not in the interpreter. */
bool jsc_is_native_code(const struct jsc_vm *vm, uint64_t address);

/* Tells whether a frame is the thread's outermost entry to the JSC::VM at `heap`. */
bool jsc_is_first_entry(const struct sample *sample, uint64_t frame_pointer, uint64_t heap);

#endif
