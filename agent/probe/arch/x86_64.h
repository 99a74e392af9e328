/* The registers and pages of x86-64. Include arch.h, unless you are a VM's own x86_64.h. */
#ifndef PROBE_X86_64_H
#define PROBE_X86_64_H

#include <asm/perf_regs.h>

/* The registers have DWARF's numbers. */
enum {
    RAX,
    RDX,
    RCX,
    RBX,
    RSI,
    RDI,
    RBP,
    RSP,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    RIP,
    REGISTERS
};

enum { PC = RIP, SP = RSP, FP = RBP };
enum { PAGE = 4096 };

/* A function that keeps a frame pointer has its caller's registers at these distances from it. */
enum { FP_TO_CALLER_FP = 0, FP_TO_CALLER_PC = 8, FP_TO_CALLER_SP = 16 };

/* The program counter, and then the registers that a function keeps for its caller. */
#define RESTORED_REGISTER_LIST                                                                     \
    {                                                                                              \
        RIP, RBP, RBX, R12, R13, R14, R15                                                          \
    }
enum { RESTORED_REGISTERS = 7 };

/* Pairs of the kernel's number and ours, in the order in which a sample holds the registers. */
#define PERF_REGISTER_LIST                                                                         \
    {                                                                                              \
        {PERF_REG_X86_AX, RAX}, {PERF_REG_X86_BX, RBX}, {PERF_REG_X86_CX, RCX},                    \
            {PERF_REG_X86_DX, RDX}, {PERF_REG_X86_SI, RSI}, {PERF_REG_X86_DI, RDI},                \
            {PERF_REG_X86_BP, RBP}, {PERF_REG_X86_SP, RSP}, {PERF_REG_X86_IP, RIP},                \
            {PERF_REG_X86_R8, R8}, {PERF_REG_X86_R9, R9}, {PERF_REG_X86_R10, R10},                 \
            {PERF_REG_X86_R11, R11}, {PERF_REG_X86_R12, R12}, {PERF_REG_X86_R13, R13},             \
            {PERF_REG_X86_R14, R14},                                                               \
        {                                                                                          \
            PERF_REG_X86_R15, R15                                                                  \
        }                                                                                          \
    }

/* The registers that hold the arguments of a system call. */
#define SYSTEM_CALL_REGISTER_LIST                                                                  \
    {                                                                                              \
        RDI, RSI, RDX, R10, R8, R9                                                                 \
    }

#endif
