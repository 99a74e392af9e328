#include "exits.h"

#include "tables.h"

void luajit_exits_open(struct exits *self, const struct functions *functions)
{
    *self = (struct exits){functions, 0};
    jittop_lower_bound("exits");
    jittop_note("exits", "From outside, an exit is counted until it gets a side trace, and only in "
                         "the traces that are seen. \"jittop run -- luajit ...\" counts them all.");
}

static uint64_t *row_of(struct exits *self, uint64_t global, const struct site *site)
{
    enum { MOST_ROWS = 8192 };
    struct place_names names;
    jittop_exit_site row = {.opcode = luajit_opcode_at(self->functions->states, global, site),
                            .reason = FAILED_GUARD,
                            .origin = OTHER_CODE};
    if (self->rows < MOST_ROWS) {
        luajit_name_site(site, &names);
        row.origin = names.origin;
        row.function = site->in->function->name;
        row.file = label_or_none(names.file);
        row.line = names.line_number;
        row.bytecode = site->index;
        row.flags = JITTOP_HAS_BYTECODE;
    }
    uint64_t *cell = jittop_exit_counter(&row);
    self->rows += !*cell;
    return cell;
}

/* A trace that is no loop ends in a snapshot that is marked as done from the start. */
void luajit_read_exits(struct exits *self, uint64_t global, const struct compiler *compiler,
                       uint64_t address, exit_counts *counted)
{
    enum { MOST_EXITS = 512 };
    struct target *target = self->functions->states->target;
    struct snapshot snapshots[MOST_EXITS];
    struct trace trace;
    if (!luajit_trace_at(self->functions->states, address, &trace))
        return;
    size_t count = smaller((size_t)trace.snapshot_count - !trace.loop_offset, MOST_EXITS);
    target_read(target, trace.snapshots, snapshots, count * sizeof *snapshots);
    EXTEND(*counted, count);
    for (unsigned i = 0; i < count; i++) {
        uint8_t taken = luajit_times_taken(compiler, &snapshots[i]);
        const struct site *site =
            taken > counted->items[i]
                ? luajit_checkpoint(self->functions, &trace, i, UINT64_MAX).site
                : NULL;
        if (site) {
            jittop_add(row_of(self, global, site), taken - counted->items[i]);
            counted->items[i] = taken;
        }
    }
}
