/* Compiled code with its figures: the time of each instruction, and the count of each exit. */
#ifndef TUI_SHEET_H
#define TUI_SHEET_H

#include "tui/model/names.h"
#include "tui/model/stacks.h"

struct exit_figure {
    uint32_t instruction; /* at which it happens, or NONE */
    double count;         /* NaN if nothing counts it */
    bool is_shared; /* other exits fit the same rows of "exits", so it has at most this many */
};

struct code_sheet {
    const struct process *process;
    const struct compiled_code *code;
    uint64_t size;
    double time;
    double *times,
        *exit_counts; /* by instruction; a shared count goes to the first that may have it */
    struct exit_figure *exits;
    uint32_t *by_address; /* the instructions, from the lowest */
};

struct code_sheet code_sheet_of(const struct process *process, const struct compiled_code *code);
void code_sheet_free(struct code_sheet *sheet);

/* The instruction that holds an address, or NONE. */
uint32_t code_sheet_find(const struct code_sheet *sheet, uint64_t address);

/* Says which functions are asked for. `is_wanted` is given `data`. */
struct code_wish {
    bool (*is_wanted)(const void *data, const struct function *function, uint32_t line);
    const void *data;
};

/* Asks for a part of a name or for FILE:LINE, as --function does. NULL asks for all. */
struct code_wish code_wish_by_name(const char *name);

typedef VECTOR(const struct compiled_code *) code_list;

/* An allocated list of the code that was compiled from such a function or inlines it, from the one
 * with most time. */
code_list code_versions(const struct process *process, struct code_wish wish);

/* An allocated heading: "price, TurboFan (OSR at 57): 1,240 bytes, 1.20 s of CPU". */
char *code_sheet_title(const struct code_sheet *sheet);

#endif
