#include "tui/query/code/lines.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_COMPARED = 16 };

/* Exits that belong to the same instruction or bytecode, as lists that are linked by number. */
struct exit_lists {
    uint32_t *first, *next; /* each is an exit's number plus one, or 0 */
};

static struct map index_bytecodes(const struct compiled_code *code)
{
    struct map index = {0};
    for (uint32_t i = (uint32_t)code->bytecodes.count; i-- > 0;)
        map_put(&index, code->bytecodes.items[i].function, (uint32_t)code->bytecodes.items[i].index,
                i);
    return index;
}

static uint32_t bytecode_of(const struct code_sheet *sheet, const struct map *index, size_t at)
{
    const struct instruction *instruction = &sheet->code->instructions.items[at];
    return map_get(index, stack_get(sheet->process, instruction->stack)->function,
                   (uint32_t)instruction->bytecode);
}

/* An exit that belongs to none of the `count` owners goes in the list after theirs. */
static struct exit_lists list_exits(const struct code_sheet *sheet, const struct map *bytecodes,
                                    size_t count)
{
    const struct compiled_code *code = sheet->code;
    struct exit_lists lists = {xcalloc(count + 1, sizeof(uint32_t)),
                               xcalloc(code->exits.count, sizeof(uint32_t))};
    for (uint32_t i = (uint32_t)code->exits.count; i-- > 0;) {
        const struct code_exit *exit = &code->exits.items[i];
        uint32_t owner = bytecodes ? map_get(bytecodes, exit->function, (uint32_t)exit->bytecode)
                                   : sheet->exits[i].instruction;
        lists.next[i] = lists.first[smaller(owner, count)];
        lists.first[smaller(owner, count)] = i + 1;
    }
    return lists;
}

static bool reads_alike(const struct code_sheet *sheet, uint32_t a, uint32_t b)
{
    const struct code_exit *exits = sheet->code->exits.items;
    const struct exit_figure *first = &sheet->exits[a], *second = &sheet->exits[b];
    return (first->count > 0
                ? first->is_shared && second->is_shared && first->count == second->count
                : !(second->count > 0)) &&
           exits[a].opcode == exits[b].opcode && exits[a].reason == exits[b].reason;
}

/* Exits that read alike are one line, unless each has a count of its own. */
static void add_exits(code_lines *lines, const struct code_sheet *sheet, struct exit_lists lists,
                      size_t owner, bool needs_count)
{
    size_t first = lines->count;
    for (uint32_t at = lists.first[owner]; at; at = lists.next[at - 1]) {
        const struct code_exit *exit = &sheet->code->exits.items[at - 1];
        bool is_new = !needs_count || sheet->exits[at - 1].count > 0;
        for (size_t i = larger(first, time_between(MOST_COMPARED, lines->count));
             is_new && i < lines->count; i++)
            is_new = !reads_alike(sheet, lines->items[i].item, at - 1);
        if (is_new)
            PUSH(*lines) = (struct code_line){CODE_LINE_EXIT, at - 1, .function = exit->function,
                                              .line = exit->line};
    }
}

static void finish_exits(code_lines *lines, const struct code_sheet *sheet, struct exit_lists lists,
                         size_t count)
{
    size_t before = lines->count;
    PUSH(*lines) = (struct code_line){CODE_LINE_TITLE, .title = "exits at no known place"};
    add_exits(lines, sheet, lists, count, true);
    lines->count = lines->count == before + 1 ? before : lines->count;
    free(lists.first);
    free(lists.next);
}

static void add_machine_code(code_lines *lines, const struct code_sheet *sheet,
                             const struct map *index)
{
    const struct compiled_code *code = sheet->code;
    struct exit_lists exits = list_exits(sheet, NULL, code->instructions.count);
    uint32_t last_site = 0, last_bytecode = NONE;
    for (uint32_t i = 0; i < code->instructions.count; i++) {
        const struct instruction *instruction = &code->instructions.items[i];
        const struct stack_frame *frame = stack_frame(sheet->process, instruction->stack);
        uint32_t bytecode = bytecode_of(sheet, index, i);
        if (instruction->title)
            PUSH(*lines) = (struct code_line){CODE_LINE_TITLE, .title = instruction->title};
        PUSH(*lines) = (struct code_line){CODE_LINE_INSTRUCTION,
                                          i,
                                          frame->function,
                                          frame->line,
                                          .bytecode = bytecode != NONE && bytecode != last_bytecode
                                                          ? &code->bytecodes.items[bytecode]
                                                          : NULL,
                                          .begins_line = frame->site && frame->site != last_site,
                                          .time = sheet->times[i]};
        last_site = frame->site;
        last_bytecode = bytecode;
        add_exits(lines, sheet, exits, i, false);
    }
    finish_exits(lines, sheet, exits, code->instructions.count);
}

static void add_bytecode(code_lines *lines, const struct code_sheet *sheet, const struct map *index)
{
    const struct compiled_code *code = sheet->code;
    struct exit_lists exits = list_exits(sheet, index, code->bytecodes.count);
    double *times = xcalloc(code->bytecodes.count + 1, sizeof *times);
    struct bytecode last = {0};
    for (size_t i = 0; i < code->instructions.count; i++)
        times[smaller(bytecode_of(sheet, index, i), code->bytecodes.count)] += sheet->times[i];
    for (uint32_t i = 0; i < code->bytecodes.count; last = code->bytecodes.items[i++]) {
        const struct bytecode *bytecode = &code->bytecodes.items[i];
        bool is_new = bytecode->function != last.function;
        if (is_new)
            PUSH(*lines) = (struct code_line){
                CODE_LINE_TITLE, .title = function_get(sheet->process, bytecode->function)->name};
        PUSH(*lines) = (struct code_line){CODE_LINE_BYTECODE,
                                          i,
                                          bytecode->function,
                                          bytecode->line,
                                          .begins_line = bytecode->line &&
                                                         (is_new || bytecode->line != last.line),
                                          .time = times[i]};
        add_exits(lines, sheet, exits, i, false);
    }
    finish_exits(lines, sheet, exits, code->bytecodes.count);
    free(times);
}

/* The tree of inlined functions. Node 0 stands above the compiled function. */
struct inlining {
    struct tuples keys; /* the node above, the function, and the line that calls it */
    VECTOR(struct inlined) nodes;
};

struct inlined {
    struct code_line line;
    uint32_t first_child, last_child, next_sibling;
};

/* Adds an instruction to each function that it was compiled from, and returns the innermost. */
static uint32_t add_to_tree(struct inlining *tree, const struct code_sheet *sheet, uint32_t stack,
                            size_t at)
{
    const struct stack *known = stack_get(sheet->process, stack);
    if (!stack)
        return 0;
    uint32_t above = add_to_tree(tree, sheet, known->parent, at),
             key[] = {above, known->function, stack_frame(sheet->process, known->parent)->line};
    uint32_t number = tuples_intern(&tree->keys, key) + 1;
    if (number == tree->nodes.count) {
        PUSH(tree->nodes) =
            (struct inlined){.line = {CODE_LINE_INLINED, known->depth - 1, known->function, key[2],
                                      .caller = stack_get(sheet->process, known->parent)->function,
                                      .begins_line = key[2] > 0}};
        struct inlined *parent = &tree->nodes.items[above];
        *(parent->last_child ? &tree->nodes.items[parent->last_child].next_sibling
                             : &parent->first_child) = number;
        parent->last_child = number;
    }
    tree->nodes.items[number].line.time += sheet->times[at];
    tree->nodes.items[number].line.size += instruction_size(&sheet->code->instructions.items[at]);
    return number;
}

static void add_subtrees(code_lines *lines, const struct inlining *tree, uint32_t node)
{
    for (node = tree->nodes.items[node].first_child; node;
         node = tree->nodes.items[node].next_sibling) {
        PUSH(*lines) = tree->nodes.items[node].line;
        add_subtrees(lines, tree, node);
    }
}

static void add_inlining(code_lines *lines, const struct code_sheet *sheet)
{
    struct inlining tree = {.keys.length = 3};
    PUSH(tree.nodes) = (struct inlined){0};
    for (size_t i = 0; i < sheet->code->instructions.count; i++)
        add_to_tree(&tree, sheet, sheet->code->instructions.items[i].stack, i);
    add_subtrees(lines, &tree, 0);
    tuples_free(&tree.keys);
    free(tree.nodes.items);
}

code_lines code_lines_of(const struct code_sheet *sheet, enum code_part part)
{
    struct map index = index_bytecodes(sheet->code);
    code_lines lines = {0};
    if (part == CODE_MACHINE)
        add_machine_code(&lines, sheet, &index);
    else if (part == CODE_INLINING)
        add_inlining(&lines, sheet);
    else if (sheet->code->bytecodes.count > 0)
        add_bytecode(&lines, sheet, &index);
    map_free(&index);
    return lines;
}

struct place code_line_place(const struct code_sheet *sheet, const struct code_line *line)
{
    return (struct place){
        function_get(sheet->process, line->caller ? line->caller : line->function)->file,
        line->line};
}

static void write_exit(const struct code_sheet *sheet, uint32_t item, char room[CELL_ROOM])
{
    const struct code_exit *exit = &sheet->code->exits.items[item];
    const struct exit_figure *figure = &sheet->exits[item];
    char count[96] = "may exit";
    if (figure->count > 0)
        snprintf(count, sizeof count, "exited %s%s time%s", figure->is_shared ? "up to " : "",
                 format_quantity(quantity_whole((wide)figure->count, UNIT_COUNT), true).text,
                 figure->count == 1 ? "" : "s");
    snprintf(room, CELL_ROOM, "  %s%s%s%s%s", count, exit->opcode || exit->reason ? ": " : "",
             exit->opcode ? exit->opcode : "", exit->opcode && exit->reason ? ", " : "",
             exit->reason ? exit->reason : "");
}

/* A call says whom it calls. A jump within the code says where to, as the addresses are shown. */
static void write_instruction(const struct code_sheet *sheet, uint32_t item, char room[CELL_ROOM])
{
    const struct instruction *instruction = &sheet->code->instructions.items[item];
    const uint64_t shown_digits = 0xfffff;
    int length = snprintf(room, CELL_ROOM, "%05" PRIx64 "  ", instruction->address & shown_digits);
    int mnemonic = (int)strcspn(instruction->text, " ");
    if (instruction->destination_name)
        snprintf(room + length, CELL_ROOM - (size_t)length, "%.*s %s", mnemonic, instruction->text,
                 instruction->destination_name);
    else if (instruction->destination && code_sheet_find(sheet, instruction->destination) != NONE)
        snprintf(room + length, CELL_ROOM - (size_t)length, "%.*s %05" PRIx64, mnemonic,
                 instruction->text, instruction->destination & shown_digits);
    else
        snprintf(room + length, CELL_ROOM - (size_t)length, "%s", instruction->text);
}

const char *code_line_text(const struct code_sheet *sheet, const struct code_line *line,
                           char room[CELL_ROOM])
{
    switch (line->kind) {
    case CODE_LINE_TITLE:
        return line->title;
    case CODE_LINE_INSTRUCTION:
        write_instruction(sheet, line->item, room);
        break;
    case CODE_LINE_BYTECODE:
        snprintf(room, CELL_ROOM, "%5d  %s", sheet->code->bytecodes.items[line->item].index,
                 sheet->code->bytecodes.items[line->item].text);
        break;
    case CODE_LINE_EXIT:
        write_exit(sheet, line->item, room);
        break;
    case CODE_LINE_INLINED:
        snprintf(room, CELL_ROOM, "%*s%s, %s bytes", 2 * (int)smaller(line->item, 16), "",
                 function_get(sheet->process, line->function)->short_name,
                 format_quantity(quantity_whole(line->size, UNIT_COUNT), true).text);
    }
    return room;
}
