/* What LuaJIT's interpreter and traces look like on x86-64. */
#ifndef JITTOP_LUAJIT_X86_64_H
#define JITTOP_LUAJIT_X86_64_H

#include "agent/probe/arch/arch.h"

/* C code preserves all but BASE, so unwinding recovers them. Traces keep only DISPATCH. */
enum {
    NEXT_BYTECODE = RBX, /* It points past the current instruction. */
    BASE = RDX,          /* the first slot of the current frame */
    SPARE_BASE = RBP,    /* the same, across a call of a helper that cannot move the stack */
    DISPATCH = R14,      /* the table of handlers, which is a part of the state */
    C_FUNCTION = R15     /* while one is called */
};

/* Each entry into the VM makes a native frame, which has these words at its lowest address. */
struct vm_entry {
    uint64_t unread[2], thread, next_bytecode;
};

/* A trace saves this much below that frame, and then makes room for its own values. */
enum { TRACE_SAVES = 16 };

/* Each group of exit stubs serves that many exits of every trace. */
enum { STUBS_IN_GROUP = 32, STUB_BYTES = 4 };

/* A call and a jump end in their distance, of four bytes. */
enum { CALL_CODE = 0xe8, JUMP_CODE = 0xe9, BRANCH_PREFIX = 0x0f, BRANCH_CODES = 0x80 };

/* These are machine code, by which the parts of the interpreter are found. */
#define GO_TO_HANDLER "\x41\xff\x24\xee"                /* jmp [r14 + rbp * 8] */
#define UNPACK "\xc1\xe8\x10" GO_TO_HANDLER             /* shr eax, 16 */
#define SAVE_TRACE "\x41\x55\x41\x54\x41\x53\x41\x52"   /* push r13, r12, r11, r10 */
#define LEAVE_TRACE "\x48\x8d\x4c\x24\x10"              /* lea rcx, [rsp + 16] */
#define ENTER_VM "\x53\x41\x57\x41\x56\x48\x83\xec\x28" /* push rbx, r15, r14; sub rsp, 40 */
#define ADVANCE "\x48\x83\xc3\x04"                      /* add rbx, 4 */
#define FETCH_HEADER "\x8b\x0b\x0f\xb6\xe9\x0f\xb6\xcd" /* mov ecx, [rbx]; movzx; movzx */
#define PROTECTED_CALL "\xff\xd1"                       /* call rcx */
#define LOAD_CALLEE "\x48\x8b\x5d\x20"                  /* mov rbx, [rbp + 32] */
#define STORE_LINK "\x48\x89\x5a\xf8" LOAD_CALLEE       /* mov [rdx - 8], rbx */
#define POP_FRAME "\x48\x8d\x54\xca\xf0"                /* lea rdx, [rdx + rcx * 8 - 16] */

/* A trace begins with this, the offset of the field `activity`, and its own number. */
#define STORE_ACTIVITY "\x41\xc7\x86" /* mov dword [r14 + offset], number */

#endif
