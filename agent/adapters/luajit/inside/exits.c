#include "exits.h"

#include <stdlib.h>
#include <string.h>

#include <jittop.h>

#include "../tables/tables.h"

struct exit {
    uint64_t *cells[2]; /* for a failed guard, and for the collector */
};

static bool make_room(exits *self, unsigned trace)
{
    if (trace < self->trace_capacity)
        return true;
    size_t capacity = 2 * (size_t)trace + 64;
    struct exit **traces = realloc(self->traces, capacity * sizeof *traces);
    if (!traces)
        return false;
    memset(traces + self->trace_capacity, 0, (capacity - self->trace_capacity) * sizeof *traces);
    self->traces = traces;
    self->trace_capacity = capacity;
    return true;
}

void exits_forget_trace(exits *self, unsigned trace)
{
    if (trace < self->trace_capacity) {
        free(self->traces[trace]);
        self->traces[trace] = NULL;
    }
}

void exits_forget(exits *self)
{
    for (size_t i = 0; i < self->trace_capacity; i++)
        free(self->traces[i]);
    free(self->traces);
    self->traces = NULL;
    self->trace_capacity = 0;
}

static uint64_t *look_up(vm *machine, const struct trace *trace, unsigned exit, const char *reason)
{
    const char *opcode;
    struct place where =
        places_admit(&machine->places, vm_exit_place(machine, trace, exit, &opcode));
    uint64_t key = hash_number(hash_number(places_hash(&machine->places, where), (uintptr_t)opcode),
                               (uintptr_t)reason);
    struct recent_row *row = places_recent_row(&machine->places, key);
    if (row->cell)
        return row->cell;

    struct place_names names;
    places_name(&machine->places, where, &names);
    jittop_exit_site site = {.opcode = opcode,
                             .reason = reason,
                             .origin = names.origin,
                             .file = label_or_none(names.file),
                             .line = names.line_number};
    if (where.chunk) {
        site.function = names.function;
        site.bytecode = where.position;
        site.flags = *names.file || where.first_line ? JITTOP_HAS_BYTECODE : 0;
    }
    return row->cell = jittop_exit_counter(&site);
}

/* Returns NULL if the exit has no known place. */
static uint64_t *cell_of(exits *self, vm *machine, unsigned number, unsigned exit)
{
    const struct trace *trace =
        machine->layout_known && !self->misses_traces ? vm_trace(machine, number) : NULL;
    if (!trace || exit >= trace->snapshot_count || !make_room(self, number))
        return NULL;
    if (!self->traces[number])
        self->traces[number] = calloc(trace->snapshot_count, sizeof(struct exit));
    if (!self->traces[number])
        return NULL;
    bool collector = luajit_collector_is_waiting(machine->global);
    uint64_t **cell = &self->traces[number][exit].cells[collector];
    if (!*cell)
        *cell = look_up(machine, trace, exit, collector ? COLLECTOR : FAILED_GUARD);
    return *cell;
}

void exits_count(exits *self, vm *machine, unsigned trace, unsigned exit)
{
    static const jittop_exit_site nowhere = {.opcode = UNRESOLVED, .reason = UNRESOLVED};
    uint64_t *cell = cell_of(self, machine, trace, exit);
    if (!cell && !self->unresolved)
        self->unresolved = jittop_exit_counter(&nowhere);
    jittop_add_atomic(cell ? cell : self->unresolved, 1);
}
