#include "tui/model/sums/own_part.h"

static uint64_t inherited_part(const struct process *process, const struct cell *cell,
                               bool has_parent)
{
    size_t index = (size_t)(cell - process->cells.items);
    has_parent &= !table_has(process->tables.items[cell->table], TRAIT_ALWAYS_FRESH);
    return has_parent && index < process->inherited.count ? process->inherited.items[index] : 0;
}

wide cell_own_part(const struct process *process, const struct cell *cell, bool has_parent,
                   bool is_watched_only)
{
    size_t index = (size_t)(cell - process->cells.items);
    uint64_t inherited = inherited_part(process, cell, has_parent);
    uint64_t unwatched =
        is_watched_only && index < process->unwatched.count ? process->unwatched.items[index] : 0;
    if (cell->kind == KIND_PEAK)
        return cell_shown(cell);
    if (cell->kind == KIND_GAUGE)
        return cell_shown(cell) - (int64_t)inherited;
    return time_between(larger(cell->origin, larger(inherited, unwatched)), cell->value);
}

wide cell_part_before_mark(const struct process *process, const struct cell *cell, bool has_parent)
{
    return time_between(larger(cell->baseline, inherited_part(process, cell, has_parent)),
                        cell->origin);
}
