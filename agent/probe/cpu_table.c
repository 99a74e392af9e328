#include "agent/probe/cpu_table.h"

#include "agent/registry/registry.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Rows are never freed, so new ones get coarser as they take up more memory. */
enum {
    BYTES_FOR_ALL_LABELS = 4 << 20,
    BYTES_FOR_FUNCTIONS = 5 << 20, /* then without line, symbol and opcode */
    ROW_OVERHEAD = 100
};

/* /proc gives system time in steps of 10 ms, so user time is no more exact than that. */
#define CLOCK_ERROR (20 * MILLISECOND)

struct cpu_table cpu_table_for(uint64_t period)
{
    return (struct cpu_table){.period = period, .cells = ADDRESS_MAP(uint64_t *)};
}

void cpu_table_close(struct cpu_table *table)
{
    address_map_clear(&table->cells);
    free(table->waiting.items);
}

/* Gives NULL if the row is new and the rows already take up `limit` bytes. */
static uint64_t *cell_of(struct cpu_table *table, struct cpu_labels labels, size_t limit)
{
    char line[24];
    const char *texts[CPU_LABELS] = {[CPU_STATE] = cpu_state_names[labels.state],
                                     [CPU_TIER] = labels.tier,
                                     [CPU_FUNCTION] = labels.function,
                                     [CPU_FILE] = labels.file,
                                     [CPU_SYMBOL] = labels.symbol,
                                     [CPU_OPCODE] = labels.opcode};
    uint64_t hash = labels.line << 32;
    for (size_t i = 0; i < CPU_LABELS; i++)
        hash = hash_text(hash, texts[i]);
    uint64_t **cell = address_map_find(&table->cells, hash);
    if (cell || table->row_bytes >= limit)
        return cell ? *cell : NULL;

    snprintf(line, sizeof line, "%" PRIu64, labels.line);
    texts[CPU_LINE] = labels.line ? line : NULL;
    table->row_bytes += ROW_OVERHEAD;
    for (size_t i = 0; i < CPU_LABELS; i++) {
        texts[i] = texts[i] && *texts[i] ? texts[i] : NULL;
        table->row_bytes += texts[i] ? strnlen(texts[i], TEXT_LIMIT) : 0;
    }
    cell = address_map_add(&table->cells, hash);
    return *cell = builtin_cell(TABLE_CPU, texts, CPU_LABELS);
}

static uint64_t *cell_of_state(struct cpu_table *table, enum cpu_state state)
{
    return cell_of(table, (struct cpu_labels){.state = state}, SIZE_MAX);
}

void cpu_table_add_samples(struct cpu_table *table, struct cpu_labels labels, unsigned count)
{
    uint64_t *cell = cell_of(table, labels, BYTES_FOR_ALL_LABELS);
    labels.line = 0;
    labels.symbol = labels.opcode = NULL;
    if (!cell)
        cell = cell_of(table, labels, BYTES_FOR_FUNCTIONS);
    for (unsigned i = 0; i < count; i++)
        APPEND(table->waiting) = cell ? cell : cell_of_state(table, labels.state);
}

static void add_to_state(struct cpu_table *table, enum cpu_state state, uint64_t time)
{
    if (time)
        jittop_add(cell_of_state(table, state), time);
}

/* The samples may stand for somewhat more than their periods: their number varies by chance, and so
 * does the kernel's own split of user and system time, the more so the more system time there is.
 */
static void share_among_samples(struct cpu_table *table, uint64_t system)
{
    size_t count = table->waiting.count;
    uint64_t nominal = count * table->period;
    uint64_t most = nominal + nominal / 20 + smaller(system / 4, nominal) + 2 * table->period;
    uint64_t time = smaller(table->unshared, most);
    if (!count || !time)
        return;
    for (size_t i = 0; i < count; i++)
        jittop_add(table->waiting.items[i], time / count + (i < time % count));
    table->unshared -= time;
    table->waiting.count = 0;
}

void cpu_table_settle(struct cpu_table *table, uint64_t user, uint64_t system, bool is_last)
{
    add_to_state(table, CPU_KERNEL, system);
    table->unshared += user;
    table->user += user;
    share_among_samples(table, system);
    uint64_t held = smaller(table->unshared, is_last ? 0 : larger(CLOCK_ERROR, 4 * table->period));
    add_to_state(table, CPU_UNKNOWN, table->unshared - held);
    table->unsampled += table->unshared - held;
    table->unshared = held;
}

bool cpu_table_lacks_samples(const struct cpu_table *table)
{
    return table->unsampled > larger(table->user / 4, SECOND / 5);
}
