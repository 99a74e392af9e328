#include "exits.h"

#include <stdlib.h>
#include <string.h>

#include <jittop.h>

#include "../tables.h"

struct exit {
    const instruction *target; /* alive as long as the exit can be taken */
    uint64_t *cells[2];        /* for a failed guard, and for the collector */
};

struct trace_exits {
    struct exit *exits;
    unsigned count;
    instruction start;
};

static bool make_room(exits *self, unsigned trace)
{
    if (trace < self->trace_capacity)
        return true;
    size_t capacity = 2 * (size_t)trace + 64;
    struct trace_exits *traces = realloc(self->traces, capacity * sizeof *traces);
    if (!traces)
        return false;
    memset(traces + self->trace_capacity, 0, (capacity - self->trace_capacity) * sizeof *traces);
    self->traces = traces;
    self->trace_capacity = capacity;
    return true;
}

void exits_add_trace(exits *self, const vm *machine, unsigned trace, instruction start)
{
    if (!machine->layout_known || !make_room(self, trace))
        return;
    unsigned count = layout_summary(&machine->layout).exit_count;
    struct exit *list = malloc(count * sizeof *list);
    for (unsigned i = 0; list && i < count; i++)
        list[i] = (struct exit){.target = layout_exit_target(&machine->layout, i)};

    free(self->traces[trace].exits);
    self->traces[trace] = (struct trace_exits){list, list ? count : 0, start};
}

void exits_forget(exits *self)
{
    for (size_t i = 0; i < self->trace_capacity; i++)
        free(self->traces[i].exits);
    free(self->traces);
    self->traces = NULL;
    self->trace_capacity = 0;
}

static struct exit *find(const exits *self, unsigned trace, unsigned exit)
{
    if (trace >= self->trace_capacity || exit >= self->traces[trace].count)
        return NULL;
    return &self->traces[trace].exits[exit];
}

/* LuaJIT patches the loops and functions that it compiles (JFORL) or blacklists (IFORL). A site
 * keeps the name that its bytecode was written with, and so stays one row. */
static const char *original_opcode(const exits *self, const vm *machine, instruction bytecode)
{
    const char *name = machine->opcode_names[opcode_of(bytecode)];
    unsigned entered = bytecode >> 16;
    if (strcmp(name, "JLOOP") == 0 && find(self, entered, 0)) /* it also replaces ITERN and RET */
        return machine->opcode_names[opcode_of(self->traces[entered].start)];
    bool prefixed = name[0] == 'J' || name[0] == 'I';
    bool patched = prefixed && (name[1] == 'F' || name[1] == 'I' || name[1] == 'L');
    return patched ? name + 1 : name;
}

static uint64_t *look_up(exits *self, const vm *machine, const instruction *target,
                         const char *reason)
{
    struct place where = layout_place_of(target, machine->first_header);
    const char *opcode = where.chunk ? original_opcode(self, machine, *target) : "FUNCC";
    uint64_t key = luajit_hash(luajit_hash(vm_hash_place(machine, where), opcode), reason);
    struct recent_row *row = recent_rows_find(&self->rows, key);
    if (row->cell)
        return row->cell;

    struct place_names names;
    vm_name_place(machine, &names, where);
    jittop_exit_site site = {.opcode = opcode,
                             .reason = reason,
                             .origin = names.origin,
                             .file = label_or_none(names.file),
                             .line = names.line_number};
    if (where.chunk) {
        site.function = names.function;
        site.bytecode = where.position;
        site.flags = JITTOP_HAS_BYTECODE;
    }
    return row->cell = jittop_exit_counter(&site);
}

static uint64_t *cell_of(exits *self, const vm *machine, struct exit *exit)
{
    if (!exit) {
        static const jittop_exit_site nowhere = {.opcode = UNRESOLVED, .reason = UNRESOLVED};
        if (!self->unresolved)
            self->unresolved = jittop_exit_counter(&nowhere);
        return self->unresolved;
    }
    bool collector = layout_collector_is_waiting(&machine->layout);
    uint64_t **cell = &exit->cells[collector];
    if (!*cell)
        *cell = look_up(self, machine, exit->target, collector ? COLLECTOR : FAILED_GUARD);
    return *cell;
}

void exits_count(exits *self, const vm *machine, unsigned trace, unsigned exit)
{
    jittop_add_atomic(cell_of(self, machine, find(self, trace, exit)), 1);
}
