/* The help and the rules for LuaJIT's tables. */
#ifndef JITTOP_LUAJIT_EXPLAIN_H
#define JITTOP_LUAJIT_EXPLAIN_H

/* Declares what holds with or without CPU time. */
void luajit_explain(void);

/* Adds the rules that would take every large program for a slow one if no time were sampled. */
void luajit_explain_time(void);

/* Gives what to do about a C function that takes much time, such as "string.gsub". */
const char *luajit_advice_on(const char *c_function);

#endif
