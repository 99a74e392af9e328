/* What people call a process, a row and a place. */
#ifndef TUI_NAMES_H
#define TUI_NAMES_H

#include "tui/model/process.h"

/* Names a process by its command line: "luacheck" for "luajit -O3 /usr/bin/luacheck src", and
 * "nginx worker" for "nginx: worker process". */
struct short_text process_name(const struct process *process);

/* What people call each state of a sample. */
extern const char *const state_titles[CPU_STATES];

/* What people call each kind of waiting: as a title, and as one thread or several do it. */
extern const struct wait_phrase {
    const char *title, *one, *many;
} wait_phrases[WAIT_KINDS];

/* A state that is newer than this viewer, or NULL, counts as unknown. */
enum cpu_state state_named(const char *name);

/* An allocated phrase such as "op_add at f.js:3 (Overflow)". */
char *row_phrase(const struct process *process, const struct table *table, const struct row *row);

struct place {
    const char *file; /* whole; NULL if there is no place */
    uint64_t line;    /* 0 if it is not known */
};

/* The place of a stack's innermost frame. */
struct place stack_place(const struct process *process, uint32_t stack);

/* For a row with a stack, this is its innermost own line. */
struct place row_place(const struct process *process, const struct table *table,
                       const struct row *row);

/* Room for a place's text. */
enum { PLACE_ROOM = TEXT_ROOM + 24 };

/* Writes "count.lua:4", with as many folders as tell the file from the process's others. */
const char *place_text(const struct process *process, struct place place, char room[PLACE_ROOM]);

/* The same for a stack's innermost frame. Without a file, it gives the function's name. */
const char *stack_text(const struct process *process, uint32_t stack, char room[PLACE_ROOM]);

/* The short name of that frame's function, or NULL if it would only repeat that text. */
const char *stack_telling_name(const struct process *process, uint32_t stack);

/* An allocated phrase on that function as a callee: "Ajv.compile (ajv)", or "the collector". */
char *callee_phrase(const struct process *process, uint32_t stack);

#endif
