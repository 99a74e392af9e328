#include "locations.h"

#include <stdio.h>
#include <string.h>

/* In `raw`, a sample is its length, that many items, and its count. The items are the frames,
 * outermost first, and then the opcode. `lines` has each frame's line at the same index. */
struct samples {
    VALUE raw, lines, frames, opcodes;
    bool has_lines;
};

static long number_at(VALUE array, long index)
{
    VALUE item = rb_ary_entry(array, index);
    return ruby_is(item, rb_cInteger) ? (long)rb_num2ll(item) : -1;
}

/* A whole path would push the line out of its column, so keep the file and its folder. */
static const char *short_path(const char *path)
{
    const char *slash = strrchr(path, '/');
    slash = slash ? memrchr(path, '/', (size_t)(slash - path)) : NULL;
    return slash ? slash + 1 : path;
}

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
    char key[1024];
    snprintf(key, sizeof key, "%s:%ld%s %s in %s", file ? short_path(file) : "?",
             line > 0 ? line : (long)ruby_number(frame, "line"), line > 0 ? "" : "+",
             opcode ? opcode : "?", method ? method : "?");
    jittop_add(jittop_tally("exit_locations", key), count);
}

void locations_absorb(struct locations *locations, const struct jit *jit, VALUE opcodes, VALUE hash,
                      bool count)
{
    struct samples samples = {ruby_field(hash, "raw"), ruby_field(hash, "lines"),
                              ruby_field(hash, "frames"), opcodes, jit->knows_exit_lines};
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
