#include "tui/reports/pprof/pprof.h"

#include "tui/query/stacks/profile.h"

#include <profile.pb-c.h>
#include <stdlib.h>
#include <zlib.h>

/* The last measure is the one that pprof shows first. */
enum { MEASURE_WAITING, MEASURE_CPU, MEASURE_COUNT };
enum { MOST_LABELS = 6 };

/* Ids count from 1 in order, since Parca takes them for positions. */
struct builder {
    const char *filter;
    struct arena arena;
    struct texts texts;
    VECTOR(Pprof__Sample *) samples;
    VECTOR(Pprof__Mapping *) mappings;
    VECTOR(Pprof__Location *) locations;
    VECTOR(Pprof__Function *) functions;
    uint64_t start, end; /* in Unix nanoseconds */

    const struct process *process;         /* the one that is being added */
    uint64_t *function_ids, *location_ids; /* by its own numbers */
};

static void *keep(struct builder *builder, const void *value, size_t size)
{
    return memcpy(arena_allocate(&builder->arena, size), value, size);
}

#define KEEP(builder, value) keep(builder, &(value), sizeof(value))

/* The list of texts begins with the empty one. */
static int64_t text_of(struct builder *builder, const char *text)
{
    char *printable = text_printable(text ? text : "", false);
    uint32_t id = *printable ? texts_intern(&builder->texts, printable) : 0;
    free(printable);
    return id;
}

static uint64_t function_id(struct builder *builder, uint32_t number)
{
    if (builder->function_ids[number])
        return builder->function_ids[number];
    const struct function *known = function_get(builder->process, number);
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.id = builder->functions.count + 1;
    function.name = text_of(builder, known->name);
    function.file = text_of(builder, known->file);
    function.first_line = known->line;
    PUSH(builder->functions) = KEEP(builder, function);
    return builder->function_ids[number] = function.id;
}

/* An inlined frame gets a location of its own, since some tools keep only one line of each. */
static uint64_t location_id(struct builder *builder, uint32_t number)
{
    if (builder->location_ids[number])
        return builder->location_ids[number];
    const struct stack_frame *frame = &builder->process->store.frames.items[number];
    Pprof__Line line = PPROF__LINE__INIT;
    line.function = function_id(builder, frame->function);
    line.line = frame->line;
    Pprof__Line *lines[] = {KEEP(builder, line)};
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = builder->locations.count + 1;
    location.mapping = builder->mappings.count;
    location.lines = KEEP(builder, lines);
    location.n_lines = COUNT_OF(lines);
    PUSH(builder->locations) = KEEP(builder, location);
    return builder->location_ids[number] = location.id;
}

static void add_label(struct builder *builder, Pprof__Sample *sample, const char *key,
                      const char *text)
{
    Pprof__Label label = PPROF__LABEL__INIT;
    label.key = text_of(builder, key);
    if ((label.text = text_of(builder, text)))
        sample->labels[sample->n_labels++] = KEEP(builder, label);
}

static bool passes_filter(const struct builder *builder, uint32_t stack)
{
    while (builder->filter && stack &&
           !function_matches(stack_function(builder->process, stack), builder->filter))
        stack = stack_get(builder->process, stack)->parent;
    return stack != 0;
}

static void add_sample(struct builder *builder, const struct stack_time *time, bool is_waiting)
{
    const struct process *process = builder->process;
    int64_t values[MEASURE_COUNT] = {0};
    values[is_waiting ? MEASURE_WAITING : MEASURE_CPU] = (int64_t)time->nanoseconds;
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.values = KEEP(builder, values);
    sample.n_values = MEASURE_COUNT;
    sample.locations = arena_allocate(&builder->arena, stack_get(process, time->stack)->depth *
                                                           sizeof *sample.locations);
    for (uint32_t stack = time->stack; stack; stack = stack_get(process, stack)->parent)
        sample.locations[sample.n_locations++] =
            location_id(builder, stack_get(process, stack)->frame);
    sample.labels = arena_allocate(&builder->arena, MOST_LABELS * sizeof(Pprof__Label *));
    add_label(builder, &sample, "state", is_waiting ? "waiting" : time->state);
    add_label(builder, &sample, "wait", is_waiting ? time->state : NULL);
    add_label(builder, &sample, "tier",
              stack_frame(process, stack_get(process, time->stack)->code)->tier);
    add_label(builder, &sample, "thread", time->thread);
    add_label(builder, &sample, "cause", time->cause);
    add_label(builder, &sample, "pid", format_digits(process->pid).text);
    PUSH(builder->samples) = KEEP(builder, sample);
}

static void add_samples(struct builder *builder, enum profile_table which,
                        const struct pprof_start *start)
{
    const struct process *process = builder->process;
    for (struct stack_time time = {0}; profile_next(process, which, &time);) {
        const struct row *row = &process->profile[which]->rows.items[time.next_row - 1];
        if (row->cell < start->values.count)
            time.nanoseconds =
                time_between(start->values.items[row->cell], process->cells.items[row->cell].value);
        bool is_waiting = which == PROFILE_WAITS;
        if (time.nanoseconds > 0 && !(is_waiting && row_wait_kind(process, row) >= WAIT_IDLE) &&
            passes_filter(builder, time.stack))
            add_sample(builder, &time, is_waiting);
    }
}

static void add_process(struct builder *builder, const struct process *process,
                        const struct pprof_start *start)
{
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = builder->mappings.count + 1;
    mapping.file = text_of(builder, process_name(process).text);
    mapping.has_functions = mapping.has_files = mapping.has_lines = mapping.has_inlined_frames =
        true;
    PUSH(builder->mappings) = KEEP(builder, mapping);
    builder->process = process;
    builder->function_ids = xcalloc(process->store.functions.count, sizeof(uint64_t));
    builder->location_ids = xcalloc(process->store.frames.count, sizeof(uint64_t));
    add_samples(builder, PROFILE_STACKS, start);
    add_samples(builder, PROFILE_WAITS, start);
    free(builder->function_ids);
    free(builder->location_ids);
    uint64_t began = process->wall + time_between(process->started, start->time);
    builder->start = builder->mappings.count == 1 ? began : smaller(builder->start, began);
    builder->end = larger(
        builder->end, began + time_between(start->time, process->tables.items[TABLE_CPU]->time));
}

static void write_gzipped(FILE *out, const Pprof__Profile *profile)
{
    enum { GZIP_WINDOW = MAX_WBITS + 16, MEMORY_LEVEL = 8 };
    uint8_t *packed = xcalloc(pprof__profile__get_packed_size(profile), 1), bytes[16 * 1024];
    z_stream stream = {.next_in = packed, .avail_in = (uInt)pprof__profile__pack(profile, packed)};
    int status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                              Z_DEFAULT_STRATEGY);
    must(stream.state);
    while (status == Z_OK) {
        stream.next_out = bytes;
        stream.avail_out = sizeof bytes;
        status = deflate(&stream, Z_FINISH);
        fwrite(bytes, 1, sizeof bytes - stream.avail_out, out);
    }
    deflateEnd(&stream);
    free(packed);
}

static Pprof__Measure *measure_of(struct builder *builder, const char *name)
{
    Pprof__Measure measure = PPROF__MEASURE__INIT;
    measure.name = text_of(builder, name);
    measure.unit = text_of(builder, "nanoseconds");
    return KEEP(builder, measure);
}

static void finish(struct builder *builder, FILE *out)
{
    Pprof__Measure *measures[] = {[MEASURE_WAITING] = measure_of(builder, "waiting"),
                                  [MEASURE_CPU] = measure_of(builder, "cpu")};
    VECTOR(char *) texts = {0};
    PUSH(texts) = "";
    for (size_t i = 0; i < builder->texts.by_id.count; i++)
        PUSH(texts) = (char *)builder->texts.by_id.items[i];
    /* Values are whole times, not counts of samples, so the period is one nanosecond. */
    const Pprof__Profile profile = {.base = PROTOBUF_C_MESSAGE_INIT(&pprof__profile__descriptor),
                                    .n_measures = MEASURE_COUNT,
                                    .measures = measures,
                                    .n_samples = builder->samples.count,
                                    .samples = builder->samples.items,
                                    .n_mappings = builder->mappings.count,
                                    .mappings = builder->mappings.items,
                                    .n_locations = builder->locations.count,
                                    .locations = builder->locations.items,
                                    .n_functions = builder->functions.count,
                                    .functions = builder->functions.items,
                                    .n_texts = texts.count,
                                    .texts = texts.items,
                                    .start = (int64_t)builder->start,
                                    .duration = (int64_t)(builder->end - builder->start),
                                    .period_measure = measures[MEASURE_CPU],
                                    .period = 1};
    write_gzipped(out, &profile);
    free(texts.items);
    free(builder->samples.items);
    free(builder->mappings.items);
    free(builder->locations.items);
    free(builder->functions.items);
    texts_free(&builder->texts);
    arena_free(&builder->arena);
}

void pprof_write(const struct session *session, const struct report *report)
{
    struct builder builder = {.filter = report->filter};
    for (size_t i = 0; i < session->processes.count; i++) {
        const struct process *process = session->processes.items[i];
        if (profile_has(process, PROFILE_STACKS) || profile_has(process, PROFILE_WAITS))
            add_process(&builder, process,
                        &(struct pprof_start){
                            .time = table_since(process, process->tables.items[TABLE_CPU])});
    }
    finish(&builder, report->out);
}

struct pprof_start pprof_start_now(const struct process *process)
{
    struct pprof_start start = {.time = process->tables.items[TABLE_CPU]->time};
    for (size_t i = 0; i < process->cells.count; i++)
        PUSH(start.values) = process->cells.items[i].value;
    return start;
}

void pprof_write_since(const struct process *process, const struct pprof_start *start, FILE *out)
{
    struct builder builder = {0};
    add_process(&builder, process, start);
    finish(&builder, out);
}
