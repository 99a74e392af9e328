#include "agent/server/stream.h"

#include "agent/registry/registry.h"
#include "proto/pages.h"

/* Small enough to copy in a few microseconds under the lock, and far below FRAME_LIMIT. */
enum { PIECE = 32 * 1024 };

void stream_write_hello(const struct subject *subject, struct buffer *out)
{
    char command[TEXT_LIMIT + 2];
    subject->read_command(subject->data, command, sizeof command);
    frame_begin(out, "hello");
    put_uint(out, "protocol", PROTOCOL_VERSION);
    put_uint(out, "level", PROTOCOL_LEVEL);
    put_text(out, "version", JITTOP_VERSION);
    put_uint(out, "pid", (uint64_t)subject->pid);
    put_uint(out, "parent", (uint64_t)subject->parent);
    put_text(out, "vm", subject->vm);
    put_text(out, "command", command);
    put_uint(out, "started", subject->started);
    put_uint(out, "wall", clock_read(CLOCK_REALTIME) - (clock_now() - subject->started));
    frame_end(out);
}

static void write_rows(struct stream *stream, const struct rows *rows, struct buffer *out)
{
    if (stream->last_row == rows->last)
        return;
    frame_begin(out, "rows");
    put_key(out, "rows");
    size_t opened = pack_open_array(out), count = 0, end = out->size + PIECE;
    for (; stream->last_row != rows->last && out->size < end && !out->failed; count++) {
        const struct row *row = stream->last_row ? stream->last_row->next : rows->first;
        buffer_append(out, row->encoded, row->size);
        stream->last_row = row;
        stream->cell_count = row->cell + row->width;
    }
    pack_close_array(out, opened, count);
    frame_end(out);
}

bool stream_write_definitions(struct stream *stream, const struct subject *subject,
                              struct buffer *out)
{
    uint64_t usage[USAGES];
    bool has_usage = subject->read_usage(subject->data, usage);
    struct registry *registry = registry_lock();
    const struct rows *rows = &registry->rows;
    if (has_usage)
        registry_set_usage(registry, usage);
    if (registry->outbox.size)
        buffer_append(out, registry->outbox.data, registry->outbox.size);
    out->failed |= registry->outbox.failed;
    registry->outbox.size = 0;
    for (size_t i = 0; stream->tables_revision != rows->revision && i < rows->table_count; i++)
        if (rows->tables[i]->revision > stream->tables_revision)
            rows_write_table(rows->tables[i], out);
    stream->tables_revision = rows->revision;
    write_rows(stream, rows, out);
    declarations_write(&registry->declarations, &stream->declarations_revision, out->size + PIECE,
                       out);
    bool is_complete = stream->last_row == rows->last &&
                       stream->declarations_revision == registry->declarations.revision;
    registry_unlock(registry);
    return is_complete;
}

static bool grow_shadow(struct stream *stream)
{
    if (stream->cell_count <= stream->shadow_size)
        return true;
    size_t size = stream->cell_count + stream->cell_count / 8;
    uint64_t *shadow =
        pages_resize(stream->shadow, stream->shadow_size * sizeof *shadow, size * sizeof *shadow);
    if (!shadow)
        return false;
    stream->shadow = shadow;
    stream->shadow_size = size;
    return true;
}

/* Fills one frame, from the cell `first` on. Returns the first cell that it did not look at. */
static size_t write_cells(struct stream *stream, size_t first, struct buffer *out)
{
    struct changes changes = {.out = out};
    frame_begin(out, "cells");
    put_key(out, "cells");
    size_t opened = pack_open_array(out);
    for (; first < stream->cell_count && out->size - out->frame < PIECE; first += BLOCK_CELLS) {
        struct registry *registry = registry_lock();
        cells_scan(&registry->cells, first, smaller(first + BLOCK_CELLS, stream->cell_count),
                   stream->shadow, &changes);
        registry_unlock(registry);
    }
    pack_close_array(out, opened, 2 * changes.count);
    frame_end(out);
    if (changes.count == 0)
        out->size = out->frame;
    return first;
}

/* Stops at a reset that is newer than the values just scanned, whose baselines would be too high
 * for them. Returns false then. */
static bool write_baselines(struct stream *stream, uint64_t reset_time, struct buffer *out)
{
    uint64_t revision = 0;
    bool agrees = true, has_every_row = true;
    for (size_t first = 0; agrees && first < stream->cell_count; first += BLOCK_CELLS) {
        struct registry *registry = registry_lock();
        const struct cells *cells = &registry->cells;
        revision = first == 0 ? cells->revision : revision;
        agrees = cells->reset_time == reset_time;
        has_every_row = cells->count == stream->cell_count;
        if (agrees)
            cells_write_baselines(cells, first, smaller(first + BLOCK_CELLS, stream->cell_count),
                                  stream->baselines_revision, out);
        registry_unlock(registry);
        if (revision == stream->baselines_revision)
            break;
    }
    if (agrees && has_every_row) /* a row that is not yet sent may have a baseline too */
        stream->baselines_revision = revision;
    return agrees;
}

static void write_inherited(const struct stream *stream, struct buffer *out)
{
    for (size_t first = 0; first < stream->cell_count; first += BLOCK_CELLS) {
        struct registry *registry = registry_lock();
        cells_write_inherited(&registry->cells, first,
                              smaller(first + BLOCK_CELLS, stream->cell_count), out);
        registry_unlock(registry);
    }
}

/* Goes before the values are read, so that they are at least as fresh as it says. */
static void write_table_times(struct buffer *out)
{
    struct registry *registry = registry_lock();
    const struct rows *rows = &registry->rows;
    for (size_t i = 0; i < rows->table_count; i++) {
        if (!rows->tables[i]->taken)
            continue;
        frame_begin(out, "taken");
        put_uint(out, "table", i);
        put_uint(out, "time", rows->tables[i]->taken);
        frame_end(out);
    }
    registry_unlock(registry);
}

void stream_write_sample(struct stream *stream, uint64_t taken, bool is_last, struct buffer *out)
{
    enum { ATTEMPTS = 4 }; /* a host that resets without a pause still gets its samples out */
    uint64_t time = 0, reset_time = 0;
    if (!stream->shadow)
        write_inherited(stream, out);
    out->failed |= !grow_shadow(stream);
    write_table_times(out);
    for (int attempt = 0; attempt < ATTEMPTS && !out->failed; attempt++) {
        struct registry *registry = registry_lock();
        reset_time = registry->cells.reset_time;
        registry_unlock(registry);
        time = clock_now();
        registry_fold(false);
        for (size_t first = 0; first < stream->cell_count;)
            first = write_cells(stream, first, out);
        if (write_baselines(stream, reset_time, out))
            break;
    }
    frame_begin(out, "sample");
    put_uint(out, "time", time);
    if (taken)
        put_uint(out, "taken", smaller(taken, time));
    if (reset_time)
        put_uint(out, "reset", reset_time);
    put_flag(out, "last", is_last);
    frame_end(out);
}

void stream_free(struct stream *stream)
{
    pages_free(stream->shadow, stream->shadow_size * sizeof *stream->shadow);
}
