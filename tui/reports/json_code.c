#include "tui/reports/json_code.h"

#include "tui/query/code/lines.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void put_address(json_object *object, const char *key, uint64_t address)
{
    char text[24];
    snprintf(text, sizeof text, "0x%" PRIx64, address);
    json_put_text(object, key, address ? text : NULL);
}

static void put_origin(json_object *object, const struct code_sheet *sheet,
                       const struct code_line *line, int32_t bytecode)
{
    json_put_place(object,
                   line->function ? function_get(sheet->process, line->function)->name : NULL,
                   code_line_place(sheet, line));
    if (bytecode != NO_BYTECODE)
        json_put_whole(object, "bytecode", bytecode);
}

static void put_instruction(json_object *object, const struct code_sheet *sheet,
                            const struct code_line *line)
{
    const struct instruction *instruction = &sheet->code->instructions.items[line->item];
    put_address(object, "address", instruction->address);
    json_put_text(object, "bytes", instruction->bytes);
    json_put_text(object, "text", instruction->text);
    put_origin(object, sheet, line, instruction->bytecode);
    put_address(object, "destination", instruction->destination);
    json_put_text(object, "target", instruction->destination_name);
    json_put_text(object, "title", instruction->title);
    json_put_whole(object, "exits", (wide)sheet->exit_counts[line->item]);
}

static void put_bytecode(json_object *object, const struct code_sheet *sheet,
                         const struct code_line *line)
{
    const struct bytecode *bytecode = &sheet->code->bytecodes.items[line->item];
    json_put_text(object, "text", bytecode->text);
    put_origin(object, sheet, line, bytecode->index);
}

static void put_inlined(json_object *object, const struct code_sheet *sheet,
                        const struct code_line *line)
{
    put_origin(object, sheet, line, NO_BYTECODE);
    json_put_whole(object, "depth", line->item);
    json_put_whole(object, "size", line->size);
}

static void put_exits(json_object *array, const struct code_sheet *sheet)
{
    for (size_t i = 0; i < sheet->code->exits.count; i++) {
        const struct code_exit *exit = &sheet->code->exits.items[i];
        json_object *object = json_object_in(array);
        put_address(object, "address", exit->address);
        json_put_text(object, "opcode", exit->opcode);
        json_put_text(object, "reason", exit->reason);
        put_origin(object, sheet,
                   &(struct code_line){.function = exit->function, .line = exit->line},
                   exit->bytecode);
        if (!isnan(sheet->exits[i].count))
            json_put_whole(object, sheet->exits[i].is_shared ? "at_most" : "count",
                           (wide)sheet->exits[i].count);
    }
}

static void put_sheet(json_object *object, const struct code_sheet *sheet)
{
    static const struct {
        const char *key;
        enum code_line_kind kind;
        void (*put)(json_object *object, const struct code_sheet *sheet,
                    const struct code_line *line);
    } parts[CODE_PARTS] = {
        [CODE_MACHINE] = {"instructions", CODE_LINE_INSTRUCTION, put_instruction},
        [CODE_BYTECODE] = {"bytecodes", CODE_LINE_BYTECODE, put_bytecode},
        [CODE_INLINING] = {"inlining", CODE_LINE_INLINED, put_inlined},
    };
    const struct function *function = function_get(sheet->process, sheet->code->function);
    json_put_place(object, function->name, (struct place){function->file, function->line});
    json_put_text(object, "tier", sheet->code->tier);
    json_put_text(object, "version", sheet->code->version);
    json_put_whole(object, "size", sheet->size);
    json_put_whole(object, "nanoseconds", (wide)sheet->time);
    if (sheet->code->is_cut)
        json_put_flag(object, "truncated", true);
    for (enum code_part part = 0; part < CODE_PARTS; part++) {
        json_object *array = json_array_under(object, parts[part].key);
        code_lines lines = code_lines_of(sheet, part);
        for (size_t i = 0; i < lines.count; i++) {
            if (lines.items[i].kind != parts[part].kind)
                continue;
            json_object *entry = json_object_in(array);
            parts[part].put(entry, sheet, &lines.items[i]);
            json_put_whole(entry, "nanoseconds", (wide)lines.items[i].time);
        }
        free(lines.items);
    }
    put_exits(json_array_under(object, "exits"), sheet);
}

void json_put_listings(json_object *object, const struct process *process, const char *name)
{
    json_object *array = json_array_under(object, "listings");
    code_list versions = code_versions(process, code_wish_by_name(name));
    for (size_t i = 0; i < versions.count; i++) {
        struct code_sheet sheet = code_sheet_of(process, versions.items[i]);
        put_sheet(json_object_in(array), &sheet);
        code_sheet_free(&sheet);
    }
    free(versions.items);
}
