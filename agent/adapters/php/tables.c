#include "agent/adapters/php/tables.h"

#include "agent/probe/target/files.h"
#include "proto/protocol.h"

#include <fcntl.h>
#include <jittop.h>
#include <stdio.h>

#define STUBS "stubs"
#define BUFFER_SIZE "JIT buffer"
#define BUFFER_USED "JIT buffer in use"

static const jittop_table blacklist = {.name = "blacklisted loops",
                                       .labels = {"function", "file", "line"},
                                       .values = {{"loops", JITTOP_COUNT, JITTOP_GAUGE}}};

static const struct {
    const char *table, *name, *help;
} helps[] = {
    {"code", TIER_ROOT_TRACE, "The usual path through a hot loop or function."},
    {"code", TIER_SIDE_TRACE, "A path that starts at an exit which was taken often."},
    {"code", TIER_FUNCTION, "Whole functions, with the JIT's own stubs. PHP does not count them."},
    {"code", STUBS, "The rest of the buffer that is in use: the JIT's stubs, and gaps."},
    {"counters", BUFFER_SIZE, "The room for machine code, which opcache.jit_buffer_size sets."},
    {"counters", BUFFER_USED, "It never shrinks, until OPcache is reset."},
    {"blacklisted loops", NULL,
     "Loops that the JIT has given up on, among those that had samples."}};

/* A process that was forked and has run no other program has its parent's shared memory. */
static pid_t sharing_parent(struct target *target)
{
    char stat[1024], path[32], name[32], parents_name[32];
    proc_read(target_folder(target), "stat", stat, sizeof stat);
    proc_read(target_folder(target), "comm", name, sizeof name);
    pid_t parent = (pid_t)stat_field(stat, STAT_PARENT);
    snprintf(path, sizeof path, "/proc/%d/comm", parent);
    proc_read(AT_FDCWD, path, parents_name, sizeof parents_name);
    return stat_field(stat, STAT_FLAGS) & FORKED_WITHOUT_EXEC && strcmp(name, parents_name) == 0
               ? parent
               : 0;
}

void php_open_tables(struct php *php)
{
    php->sharer = sharing_parent(php->layout.target);
    jittop_add_table(&blacklist);
    for (size_t i = 0; i < COUNT_OF(helps); i++)
        jittop_describe(helps[i].table, helps[i].name, helps[i].name ? JITTOP_BYTES : JITTOP_COUNT,
                        helps[i].help);
    jittop_note("exits", "PHP counts an exit only until it has a side trace, so it has no rates to "
                         "show. The code view lists each trace's exits.");
}

void php_list_blacklisted(const struct function *function, uint32_t line)
{
    char number[12];
    snprintf(number, sizeof number, "%u", line);
    const char *labels[] = {function->name, function->file, number};
    jittop_set(jittop_cell(blacklist.name, "loops", labels, COUNT_OF(labels)), 1);
}

void php_refresh_tables(const struct php *php)
{
    const struct jit *jit = &php->jit;
    if (php->sharer || !jit->next_free)
        return;
    uint64_t used = jit->next_free - jit->buffer.start, bytes[2] = {0}, counts[2] = {0};
    jittop_set(jittop_gauge(BUFFER_SIZE), (int64_t)(jit->buffer.end - jit->buffer.start));
    jittop_set(jittop_gauge(BUFFER_USED), (int64_t)used);
    if (jit->mode == JIT_FUNCTIONS) {
        jittop_set(jittop_code_gauge(TIER_FUNCTION), (int64_t)used);
        return;
    }
    for (size_t i = 0; i < jit->traces.count; i++) {
        const struct trace *trace = &jit->traces.items[i];
        bytes[trace->parent != 0] += trace->code.end - trace->code.start;
        counts[trace->parent != 0]++;
    }
    jittop_code_set(TIER_ROOT_TRACE, bytes[0], counts[0]);
    jittop_code_set(TIER_SIDE_TRACE, bytes[1], counts[1]);
    jittop_set(jittop_code_gauge(STUBS), (int64_t)(used - smaller(used, bytes[0] + bytes[1])));
}
