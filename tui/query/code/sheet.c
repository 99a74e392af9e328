#include "tui/query/code/sheet.h"

#include <math.h>
#include <stdlib.h>

static int lowest_first(const void *left, const void *right, void *data)
{
    const struct instruction *all = data;
    uint64_t a = all[*(const uint32_t *)left].address, b = all[*(const uint32_t *)right].address;
    return (a > b) - (a < b);
}

uint32_t code_sheet_find(const struct code_sheet *sheet, uint64_t address)
{
    const struct instruction *all = sheet->code->instructions.items;
    size_t after = 0;
    for (size_t end = sheet->code->instructions.count; after < end;) {
        size_t middle = after + (end - after) / 2;
        if (all[sheet->by_address[middle]].address <= address)
            after = middle + 1;
        else
            end = middle;
    }
    uint32_t found = after ? sheet->by_address[after - 1] : NONE;
    return after && address - all[found].address < instruction_size(&all[found]) ? found : NONE;
}

static uint64_t number_in(const struct process *process, const struct row *row, size_t label)
{
    const char *text = row_label(process, row, label);
    return text ? strtoull(text, NULL, 0) : 0;
}

/* A count that the VM keeps goes to the first exit at its address. */
static void add_kept_count(struct code_sheet *sheet, uint64_t address, double count)
{
    for (size_t i = 0; count > 0 && i < sheet->code->exits.count; i++) {
        if (sheet->code->exits.items[i].has_count &&
            sheet->code->exits.items[i].address == address) {
            sheet->exits[i].count += count;
            return;
        }
    }
}

static void add_samples(struct code_sheet *sheet)
{
    const struct process *process = sheet->process;
    const struct table *table = process->profile[PROFILE_INSTRUCTIONS];
    for (size_t i = 0; table && i < table->row_count; i++) {
        const struct row *row = &table->rows.items[i];
        if (row_label_id(row, INSTRUCTIONS_LISTING) != sheet->code->id ||
            !row_exists(process, table, row))
            continue;
        const struct cell *exits = row_cell(process, table, row, INSTRUCTIONS_EXITS);
        uint64_t address = number_in(process, row, INSTRUCTIONS_ADDRESS);
        uint32_t at = code_sheet_find(sheet, address);
        double time = row_amount(process, table, row),
               count = exits ? (double)cell_shown(exits) : 0;
        sheet->time += time;
        add_kept_count(sheet, address, count);
        if (at != NONE) {
            sheet->times[at] += time;
            sheet->exit_counts[at] += count;
        }
    }
}

static bool may_be_same(const char *ours, const char *theirs)
{
    return !ours || !theirs || ours == theirs;
}

/* A VM's adapter may call the function otherwise than its reader does, so a line is enough. For an
 * exit in an inlined function, a row may have the bytecode of the call. */
static bool fits(const struct process *process, const struct compiled_code *code,
                 const struct code_exit *exit, const struct row *row)
{
    const struct function *function = function_get(process, exit->function);
    const char *file = row_label(process, row, EXIT_FILE);
    uint64_t line = number_in(process, row, EXIT_LINE);
    bool has_lines = file && line && exit->line,
         has_bytecodes = exit->bytecode != NO_BYTECODE && row_label_id(row, EXIT_BYTECODE) &&
                         (!has_lines || exit->function == code->function);
    bool is_there = has_lines ? file == function->file && line == exit->line
                              : has_bytecodes && may_be_same(file, function->file) &&
                                    row_label(process, row, EXIT_FUNCTION) == function->name;
    return !exit->has_count && is_there &&
           (!has_bytecodes || number_in(process, row, EXIT_BYTECODE) == (uint64_t)exit->bytecode) &&
           may_be_same(exit->opcode, row_label(process, row, EXIT_OPCODE)) &&
           may_be_same(exit->reason, row_label(process, row, EXIT_REASON));
}

static bool has_tier(const struct process *process, const struct compiled_code *code,
                     const struct row *row)
{
    const char *tier = row_label(process, row, EXIT_TIER);
    return !tier || !code->tier || strcasecmp(tier, code->tier) == 0;
}

/* A row counts the exits of a place, which may have been taken in any code that holds it. */
static bool fits_other_code(const struct code_sheet *sheet, const struct row *row)
{
    const struct process *process = sheet->process;
    for (size_t i = 0; i < process->code.pieces.count; i++) {
        const struct compiled_code *code = &process->code.pieces.items[i];
        size_t count = code != sheet->code && has_tier(process, code, row) ? code->exits.count : 0;
        for (size_t exit = 0; exit < count; exit++)
            if (fits(process, code, &code->exits.items[exit], row))
                return true;
    }
    return false;
}

static void add_row_of_exits(struct code_sheet *sheet, const struct row *row, double count)
{
    const struct compiled_code *code = sheet->code;
    struct exit_figure *first = NULL;
    if (!has_tier(sheet->process, code, row))
        return;
    for (size_t i = 0; i < code->exits.count; i++) {
        struct exit_figure *figure = &sheet->exits[i];
        if (!fits(sheet->process, code, &code->exits.items[i], row))
            continue;
        figure->count += count;
        if (first)
            first->is_shared = figure->is_shared = true;
        else if ((first = figure)->instruction != NONE)
            sheet->exit_counts[figure->instruction] += count;
    }
    if (first && !first->is_shared)
        first->is_shared = fits_other_code(sheet, row);
}

struct code_sheet code_sheet_of(const struct process *process, const struct compiled_code *code)
{
    const struct table *exits = process->tables.items[TABLE_EXITS];
    size_t count = code->instructions.count;
    struct code_sheet sheet = {process,
                               code,
                               .times = xcalloc(count, sizeof(double)),
                               .exit_counts = xcalloc(count, sizeof(double)),
                               .exits = xcalloc(code->exits.count, sizeof *sheet.exits),
                               .by_address = xcalloc(count, sizeof(uint32_t))};
    for (uint32_t i = 0; i < count; i++) {
        sheet.by_address[i] = i;
        sheet.size += instruction_size(&code->instructions.items[i]);
    }
    qsort_r(sheet.by_address, count, sizeof(uint32_t), lowest_first, code->instructions.items);
    bool is_counted = exits->used_labels & (LABEL(EXIT_FUNCTION) | LABEL(EXIT_FILE)) ||
                      (exits->is_complete && !exits->used_labels);
    for (size_t i = 0; i < code->exits.count; i++)
        sheet.exits[i] =
            (struct exit_figure){code_sheet_find(&sheet, code->exits.items[i].address),
                                 .count = is_counted || code->exits.items[i].has_count ? 0 : NAN};
    add_samples(&sheet);
    for (size_t i = 0; code->exits.count > 0 && i < exits->row_count; i++)
        if (row_amount(process, exits, &exits->rows.items[i]) > 0)
            add_row_of_exits(&sheet, &exits->rows.items[i],
                             row_amount(process, exits, &exits->rows.items[i]));
    return sheet;
}

void code_sheet_free(struct code_sheet *sheet)
{
    free(sheet->times);
    free(sheet->exit_counts);
    free(sheet->exits);
    free(sheet->by_address);
    *sheet = (struct code_sheet){0};
}

static bool has_name(const void *data, const struct function *function, uint32_t line)
{
    return !data || is_wished_function(data, function->name, function->file, line);
}

struct code_wish code_wish_by_name(const char *name)
{
    return (struct code_wish){has_name, name};
}

static bool is_wished(const struct process *process, const struct compiled_code *code,
                      struct code_wish wish)
{
    const struct function *function = function_get(process, code->function);
    bool is_wanted = wish.is_wanted(wish.data, function, function->line);
    for (size_t i = 0; !is_wanted && i < code->instructions.count; i++) {
        uint32_t stack = code->instructions.items[i].stack;
        if (i > 0 && stack == code->instructions.items[i - 1].stack)
            continue;
        for (; stack && !is_wanted; stack = stack_get(process, stack)->parent) {
            function = stack_function(process, stack);
            is_wanted = wish.is_wanted(wish.data, function, stack_frame(process, stack)->line) ||
                        wish.is_wanted(wish.data, function, function->line);
        }
    }
    return is_wanted;
}

static int hottest_first(const void *left, const void *right, void *data)
{
    const struct compiled_code *a = *(const struct compiled_code *const *)left,
                               *b = *(const struct compiled_code *const *)right;
    const double *times = data;
    return times[a->id] != times[b->id]
               ? (times[a->id] < times[b->id]) - (times[a->id] > times[b->id])
               : (a < b) - (a > b);
}

code_list code_versions(const struct process *process, struct code_wish wish)
{
    const struct table *table = process->profile[PROFILE_INSTRUCTIONS];
    double *times = xcalloc(process->texts.by_id.count + 1, sizeof *times);
    code_list list = {0};
    for (size_t i = 0; table && i < table->row_count; i++)
        times[row_label_id(&table->rows.items[i], INSTRUCTIONS_LISTING)] +=
            row_amount(process, table, &table->rows.items[i]);
    for (size_t i = 0; i < process->code.pieces.count; i++)
        if (is_wished(process, &process->code.pieces.items[i], wish))
            PUSH(list) = &process->code.pieces.items[i];
    if (list.count > 1)
        qsort_r(list.items, list.count, sizeof *list.items, hottest_first, times);
    free(times);
    return list;
}

char *code_sheet_title(const struct code_sheet *sheet)
{
    const struct compiled_code *code = sheet->code;
    return xasprintf(
        "%s%s%s%s%s%s: %s bytes%s, %s of CPU",
        function_get(sheet->process, code->function)->short_name, code->tier ? ", " : "",
        code->tier ? code->tier : "", code->version ? " (" : "", code->version ? code->version : "",
        code->version ? ")" : "",
        format_quantity(quantity_whole(sheet->size, UNIT_COUNT), true).text,
        code->is_cut ? " of more" : "",
        format_quantity(quantity_whole((wide)sheet->time, UNIT_NANOSECONDS), false).text);
}
