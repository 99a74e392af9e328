/* Why LuaJIT gives up on a trace, in the words of someone who writes Lua. */
#ifndef JITTOP_LUAJIT_REASONS_H
#define JITTOP_LUAJIT_REASONS_H

#include <stdbool.h>

struct reason {
    const char *text;  /* as LuaJIT words it, up to any detail */
    const char *cause; /* completes "app.lua:8 ..." */
    const char *advice;
    bool has_culprit; /* The line at which the trace ended is at fault, not the whole path. */
};

/* LuaJIT's numbers for those reasons that the code treats apart. */
enum { NYI_BYTECODE = 7, UNDER_JIT_OFF = 12, NO_ROOM_FOR_CODE = 27 };

/* These are the reasons of luajit_is_second_hand, as a selector's patterns. */
#define SECOND_HAND "blacklisted|inner loop*|JIT compilation disabled*|NYI: bytecode|unknown"

/* This is not one of LuaJIT's reasons, since no trace is aborted for it. */
#define TOO_MANY_BRANCHES "too many side traces"

/* Both give a general reason for one that they do not know. */
const struct reason *luajit_reason_named(const char *text);
const struct reason *luajit_reason_numbered(unsigned number);

/* Tells whether the reason arises at the call of a built-in function or through the FFI. */
bool luajit_is_about_call(const struct reason *reason);

/* Tells whether the reason only follows from a trouble in other code, or is not known. */
bool luajit_is_second_hand(const struct reason *reason);

/* Gives every reason a line of help in this table. */
void luajit_describe_reasons(const char *table);

#endif
