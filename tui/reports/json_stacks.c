#include "tui/reports/json_stacks.h"

#include "tui/query/stacks/grounds.h"
#include "tui/query/stacks/hot_spots.h"
#include "tui/query/stacks/threads.h"

#include <stdlib.h>

/* Only the frames that some stack has are written, numbered in order of first sight. */
struct frame_list {
    const struct process *process;
    uint32_t *indexes; /* by frame, plus one */
    VECTOR(uint32_t) frames;
};

/* Returns whether the stack's outer frames are unknown. */
static bool put_frames(struct frame_list *list, json_object *object, const char *key,
                       uint32_t stack)
{
    const struct process *process = list->process;
    json_object *array = json_array_under(object, key);
    bool is_truncated = false;
    for (; stack; stack = stack_get(process, stack)->parent) {
        enum function_kind kind = stack_function(process, stack)->kind;
        uint32_t frame = stack_get(process, stack)->frame;
        is_truncated = kind == FUNCTION_GAP;
        if (kind >= FUNCTION_GAP)
            continue;
        if (!list->indexes[frame]) {
            PUSH(list->frames) = frame;
            list->indexes[frame] = (uint32_t)list->frames.count;
        }
        json_object_array_add(array, must(json_object_new_int64(list->indexes[frame] - 1)));
    }
    return is_truncated;
}

static void write_times(FILE *out, struct frame_list *list, enum profile_table which)
{
    bool is_wait = which == PROFILE_WAITS;
    const char *separator = "";
    fprintf(out, ",\"%s\":[", is_wait ? "waits" : "stacks");
    for (struct stack_time time = {0}; profile_next(list->process, which, &time); separator = ",") {
        json_object *object = must(json_object_new_object());
        if (put_frames(list, object, "frames", time.stack))
            json_put_flag(object, "truncated", true);
        json_put_text(object, is_wait ? "kind" : "state", time.state);
        json_put_text(object, "symbol", time.symbol);
        json_put_text(object, "thread", time.thread);
        json_put_text(object, "cause", time.cause);
        if (time.holder)
            put_frames(list, object, "holder", time.holder);
        json_put_whole(object, "nanoseconds", time.nanoseconds);
        fputs(separator, out);
        json_emit(out, object, false);
    }
    fputc(']', out);
}

static json_object *thread_of(struct frame_list *list, const struct thread_line *line)
{
    json_object *object = must(json_object_new_object());
    json_put_text(object, "name", texts_get(&list->process->texts, line->name));
    json_put_whole(object, "count", thread_count(line));
    json_put_whole(object, "nanoseconds", (wide)line->times[RUNNING]);
    json_object *waits = json_object_under(object, "waits"), *now = json_array_under(object, "now");
    for (size_t kind = 0; kind < WAIT_KINDS; kind++)
        if (line->times[kind] > 0)
            json_put_whole(waits, wait_kind_names[kind], (wide)line->times[kind]);
    thread_dump dump = thread_dump_of(list->process, line->name);
    for (size_t i = 0; i < dump.count; i++) {
        const struct thread_group *group = &dump.items[i];
        json_object *entry = json_object_in(now);
        json_put_whole(entry, "count", group->count);
        json_put_text(entry, "kind",
                      group->doing == RUNNING ? NULL : wait_kind_names[group->doing]);
        put_frames(list, entry, "frames", group->stack);
        if (group->holder)
            put_frames(list, entry, "holder", group->holder);
    }
    free(dump.items);
    return object;
}

static void write_threads(FILE *out, struct frame_list *list)
{
    struct thread_list threads = {.sort = -1};
    thread_list_build(&threads, list->process, NULL);
    fputs(",\"threads\":[", out);
    for (size_t i = 0; i < threads.lines.count; i++) {
        fputs(i ? "," : "", out);
        json_emit(out, thread_of(list, &threads.lines.items[i]), false);
    }
    fputc(']', out);
    free(threads.lines.items);
}

static json_object *frame_of(const struct process *process, const struct stack_frame *frame)
{
    const struct function *function = function_get(process, frame->function);
    json_object *object = must(json_object_new_object());
    json_put_place(object, function->name, (struct place){function->file, frame->line});
    json_put_text(object, "tier", frame->tier);
    json_put_text(object, "package", function->package);
    if (function->kind != FUNCTION_LIBRARY)
        json_put_flag(object, function->kind == FUNCTION_OWN ? "own" : "builtin", true);
    if (frame->is_near)
        json_put_flag(object, "near", true);
    if (frame->is_inlined)
        json_put_flag(object, "inlined", true);
    return object;
}

void json_write_stacks(FILE *out, const struct process *process)
{
    struct frame_list list = {process,
                              .indexes = xcalloc(process->store.frames.count, sizeof(uint32_t))};
    write_times(out, &list, PROFILE_STACKS);
    write_times(out, &list, PROFILE_WAITS);
    write_threads(out, &list);
    fputs(",\"frames\":[", out);
    for (size_t i = 0; i < list.frames.count; i++) {
        fputs(i ? "," : "", out);
        json_emit(out, frame_of(process, &process->store.frames.items[list.frames.items[i]]),
                  false);
    }
    fputc(']', out);
    free(list.indexes);
    free(list.frames.items);
}

static void put_line(json_object *object, const struct process *process, uint32_t stack)
{
    json_put_place(object, stack_function(process, stack)->name, stack_place(process, stack));
}

static void put_via(json_object *object, const struct process *process, const struct via *via)
{
    json_object *array = json_array_under(object, "via");
    for (size_t i = 0; i < via->count; i++)
        put_line(json_object_in(array), process, via->stacks[i]);
}

void json_put_hot_spots(json_object *object, const struct process *process)
{
    enum { MOST = 50 };
    json_object *array = json_array_under(object, "hot_spots");
    struct hot_spots spots = hot_spots_of(process, MOST, NULL);
    for (size_t i = 0; i < spots.ranked.count; i++) {
        const struct hot_spot *spot = &spots.ranked.items[i];
        json_object *entry = json_object_in(array);
        put_line(entry, process, spot->stack);
        json_put_real(entry, "share", spot->share);
        json_put_text(entry, "wait", spot->wait == COMPUTING ? NULL : wait_kind_names[spot->wait]);
        json_put_text(entry, "message", spot->message);
        json_put_whole(entry, "nanoseconds", (wide)spot->time);
        if (spot->holder)
            put_line(json_object_under(entry, "holder"), process, spot->holder);
        put_via(entry, process, &spot->via);
    }
    hot_spots_free(&spots);
}

void json_put_grounds(json_object *object, const struct process *process,
                      const struct finding *finding)
{
    struct grounds grounds = grounds_of(process, finding);
    json_object *array = json_array_under(object, "evidence");
    for (size_t i = 0; i < grounds.evidence_count; i++)
        json_object_array_add(array, must(json_object_new_string(grounds.evidence[i])));
    put_via(object, process, &grounds.via);
    json_put_text(object, "covers", grounds.coverage);
    grounds_free(&grounds);
}
