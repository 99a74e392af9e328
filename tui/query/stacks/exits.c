#include "tui/query/stacks/exits.h"

#include "tui/model/names.h"
#include "tui/model/stacks.h"

#include <stdlib.h>

/* An adapter may know a function by another name than the probe does, so where the name and the
 * file match nothing, the line decides. */
struct join {
    struct map by_name, by_line; /* to a function */
};

static struct join index_functions(const struct process *process, const uint8_t *is_wanted)
{
    const struct stack_store *store = &process->store;
    struct join join = {0};
    for (uint32_t i = 1; i < store->functions.count; i++) {
        const struct function *function = function_get(process, i);
        if (!is_wanted[function->name_id])
            continue;
        bool is_first = map_get(&join.by_name, function->name_id, 0) == NONE;
        map_put(&join.by_name, function->name_id, 0, is_first ? i : 0);
        map_put(&join.by_name, function->name_id, function->file_id, i);
    }
    for (uint32_t i = 1; i < store->frames.count; i++) {
        const struct stack_frame *frame = &store->frames.items[i];
        uint32_t file = function_get(process, frame->function)->file_id;
        if (file && frame->line && is_wanted[file])
            map_put(&join.by_line, file, frame->line, frame->function);
    }
    return join;
}

struct function_exits *exits_by_function(const struct process *process)
{
    const struct table *table = process->tables.items[TABLE_EXITS];
    if (!(table->used_labels & (LABEL(EXIT_FUNCTION) | LABEL(EXIT_FILE))))
        return NULL;
    uint8_t *is_wanted = xcalloc(process->texts.by_id.count + 1, 1);
    for (size_t i = 0; i < table->row_count; i++) {
        is_wanted[row_label_id(&table->rows.items[i], EXIT_FUNCTION)] = true;
        is_wanted[row_label_id(&table->rows.items[i], EXIT_FILE)] = true;
    }
    struct join join = index_functions(process, is_wanted);
    struct function_exits *exits = xcalloc(process->store.functions.count, sizeof *exits);
    for (size_t i = 0; i < table->row_count; i++) {
        const struct row *row = &table->rows.items[i];
        uint32_t file = row_label_id(row, EXIT_FILE),
                 function = map_get(&join.by_name, row_label_id(row, EXIT_FUNCTION), file);
        if (function == NONE)
            function = map_get(&join.by_line, file, (uint32_t)row_place(process, table, row).line);
        if (function != NONE && row_exists(process, table, row)) {
            exits[function].count += row_amount(process, table, row);
            exits[function].rate += row->growth;
        }
    }
    for (size_t i = 0; i < process->store.functions.count; i++)
        exits[i].rate /= table_window(process, table);
    map_free(&join.by_name);
    map_free(&join.by_line);
    free(is_wanted);
    return exits;
}
