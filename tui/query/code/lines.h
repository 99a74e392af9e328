/* A sheet of compiled code as lines to read, for the screen and for documents alike. */
#ifndef TUI_CODE_LINES_H
#define TUI_CODE_LINES_H

#include "tui/query/code/sheet.h"
#include "tui/query/grid.h"

enum code_part { CODE_MACHINE, CODE_BYTECODE, CODE_INLINING, CODE_PARTS };

enum code_line_kind {
    CODE_LINE_TITLE, /* of a part of the machine code, or of a function's bytecode */
    CODE_LINE_INSTRUCTION,
    CODE_LINE_BYTECODE,
    CODE_LINE_EXIT,   /* follows the instruction or bytecode at which it happens */
    CODE_LINE_INLINED /* a function, under the one that it is inlined in */
};

struct code_line {
    enum code_line_kind kind;
    uint32_t item; /* the instruction, bytecode or exit; for what is inlined, its depth */
    uint32_t function,
        line;        /* what it was compiled from; for what is inlined, the line of the call */
    uint32_t caller; /* the function that has that line, where it is another */
    const char *title;
    const struct bytecode *bytecode; /* of an instruction, if the one before had another; or NULL */
    bool begins_line;                /* the line before was of another line of source */
    double time;
    uint64_t size; /* of what is inlined, in bytes of machine code */
};

typedef VECTOR(struct code_line) code_lines;

/* Returns an allocated list, which is empty if the VM does not tell that part. */
code_lines code_lines_of(const struct code_sheet *sheet, enum code_part part);

/* Where a line is in the source. */
struct place code_line_place(const struct code_sheet *sheet, const struct code_line *line);

/* "07f10  call String.concat", "12  LdaSmi", or "exited 204 times: Add, overflow". */
const char *code_line_text(const struct code_sheet *sheet, const struct code_line *line,
                           char room[CELL_ROOM]);

#endif
