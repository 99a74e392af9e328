#include "locations.h"

#include "../tables/cells.h"
#include "agent/adapters/common/declare.h"
#include "agent/adapters/common/path.h"

#include <limits.h>
#include <stdio.h>

/* In `raw`, a sample is its length, that many items, and its count. The items are the frames,
 * outermost first, and then the opcode. `lines` has each frame's line at the same index. */
struct samples {
    VALUE raw, lines, frames, opcodes;
    bool has_lines;
    const char *folder;
};

static long number_at(VALUE array, long index)
{
    VALUE item = rb_ary_entry(array, index);
    return ruby_is(item, rb_cInteger) ? (long)rb_num2ll(item) : -1;
}

static const jittop_table table = {.name = "exit_locations",
                                   .labels = {"name", "opcode", "method", "file", "line"},
                                   .values = {{.name = "count"}}};

static void count_sample(const struct samples *samples, long opcode_index, uint64_t count)
{
    VALUE id = rb_ary_entry(samples->raw, opcode_index - 1);
    VALUE frame = rb_hash_lookup2(samples->frames, id, RUBY_FALSE);
    if (!ruby_is(frame, rb_cHash))
        return;

    const char *file = ruby_text(ruby_field(frame, "file"));
    const char *method = ruby_text(ruby_field(frame, "name"));
    const char *opcode =
        ruby_text(rb_ary_entry(samples->opcodes, number_at(samples->raw, opcode_index)));

    /* Where Ruby has no line for the exit, as before 4.0, give the method's first with a plus. */
    long line = samples->has_lines ? number_at(samples->lines, opcode_index - 1) : 0;
    const char *plus = line > 0 ? "" : "+";
    char name[1024], number[24], path[PATH_MAX];
    file = file ? ruby_whole_path(path, sizeof path, samples->folder, file) : NULL;
    snprintf(number, sizeof number, "%ld", line > 0 ? line : (long)ruby_number(frame, "line"));
    snprintf(name, sizeof name, "%s:%s%s %s in %s", file ? path_tail(file) : "?", number, plus,
             opcode ? opcode : "?", method ? method : "?");

    const char *labels[] = {name, opcode, method, file, file ? number : NULL};
    jittop_add_table(&table);
    jittop_add(jittop_cell(table.name, "count", labels, COUNT_OF(labels)), count);
}

void locations_absorb(struct locations *locations, const struct jit *jit, VALUE opcodes,
                      const char *folder, VALUE hash, bool count)
{
    struct samples samples = {ruby_field(hash, "raw"),    ruby_field(hash, "lines"),
                              ruby_field(hash, "frames"), opcodes,
                              jit->knows_exit_lines,      folder};
    if (!ruby_is(samples.raw, rb_cArray) || !ruby_is(samples.lines, rb_cArray) ||
        !ruby_is(samples.frames, rb_cHash))
        return;

    long length;
    for (long start = locations->last; (length = number_at(samples.raw, start)) > 0;
         start += length + 2) {
        int64_t total = number_at(samples.raw, start + length + 1);
        int64_t before = start == locations->last ? locations->counted : 0;
        if (count && total > before)
            count_sample(&samples, start + length, (uint64_t)(total - before));
        *locations = (struct locations){start, total};
    }
    ruby_keep(hash);
}
