/* What HotSpot's code does with the registers, the stack and the instructions of x86-64. */
#ifndef HOTSPOT_X86_64_H
#define HOTSPOT_X86_64_H

#include "agent/probe/arch/x86_64.h"
#include "agent/probe/target/target.h"

enum {
    /* The interpreter has its position in the bytecode here. */
    POSITION = R13,

    /* While it enters a method, and in an adapter, it has these instead. */
    ENTERED_METHOD = RBX,
    ENTRY_CALLER_SP = R13,
    ENTRY_RETURN_ADDRESS = RAX,

    /* While it returns, it has these. */
    EXIT_CALLER_SP = RBX,
    EXIT_RETURN_ADDRESS = R13,

    /* This is the first argument of a Java call, and so a trap's request. */
    TRAP_REQUEST = RSI,

    /* While compiled code searches a class's interfaces, these are the class and the wanted one. */
    SEARCHED_CLASS = RSI,
    WANTED_CLASS = RAX
};

/* These are words from an interpreted frame's FP. The check is that the position lies within the
 * method's bytecode. */
enum {
    SLOT_CALLER_SP = -1,
    SLOT_METHOD = -3,
    SLOT_LOCALS = -7,
    SLOT_POSITION = -8,
    SLOT_POSITION_IN_8 = -7
};

enum flow {
    FLOW_ON,
    FLOW_CALL,
    FLOW_BRANCH, /* It is conditional. */
    FLOW_JUMP,
    FLOW_RETURN,
    FLOW_LOST /* It cannot be read, stops the program, or sets SP from another register. */
};

struct instruction {
    uint64_t end;
    enum flow flow;
    uint64_t target;      /* of a call, branch or jump; 0 if it is in a register */
    int32_t stack_growth; /* in bytes */
    bool saves_fp, restores_fp;
    bool sets_request; /* It puts `request` into TRAP_REQUEST. */
    int32_t request;
};

struct instruction hotspot_decode(struct target *target, uint64_t address);

/* Gives where the call that returns to an address goes, or 0 if no direct call ends there. */
uint64_t hotspot_callee_before(struct target *target, uint64_t address);

/* Says whether the call that returns to an address chooses its callee by the class. */
bool hotspot_is_virtual_call(struct target *target, uint64_t address);

/* Gives the address of the Method that a stub for calling the interpreter passes on, or 0. */
uint64_t hotspot_method_in_stub(struct target *target, uint64_t stub);

/* Gives the scan that looks for an interface in a class, if one is in the next 40 bytes, or 0. */
uint64_t hotspot_search_from(struct target *target, uint64_t address);

struct branch {
    uint64_t address, target;
    bool is_if_above; /* as the test for a full allocation buffer is */
};

/* Gives what may be the last long conditional branch in some code, or zeroes. Code cannot be
 * decoded backwards, so the caller must check where it leads. */
struct branch hotspot_last_branch(struct target *target, struct span code);

#endif
