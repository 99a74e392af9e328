/* Reads a method's bytecode, which the JVM has rewritten, as javac wrote it. */
#ifndef HOTSPOT_BYTECODE_H
#define HOTSPOT_BYTECODE_H

#include "methods.h"
#include "stubs.h"

/* Learns the format of each opcode that the interpreter has. */
void hotspot_bytecode_open(struct stubs *stubs);

/* Gives a name such as "getfield", or NULL. */
const char *hotspot_opcode(const struct stubs *stubs, struct java_frame frame);

/* Gives the index of the next instruction, or NO_BCI after the last. */
int32_t hotspot_next_bci(const struct stubs *stubs, struct java_frame frame);

bool hotspot_ends_loop(const struct stubs *stubs, struct java_frame frame);

/* How many loops and returns a method has, and where the last of each is. */
struct outline {
    uint32_t loops, returns;
    int32_t loop_bci, return_bci;
};

struct outline hotspot_outline(const struct stubs *stubs, const struct method *method);

/* Gives the class, field or method that an instruction names, such as "Cart.price", or NULL. */
const char *hotspot_operand_name(const struct stubs *stubs, struct java_frame frame);

/* Gives the opcode with that name, or with its target or its variable, but never a constant. */
const char *hotspot_instruction_text(const struct stubs *stubs, struct java_frame frame);

/* Gives the classes that the method's profile has seen at a call or a cast, and returns how many.
 * It has room for only the first few that came. */
size_t hotspot_profiled_classes(const struct jvm *jvm, struct java_frame frame, const char **names,
                                size_t room);

#endif
