#include "tui/reports/folded.h"

#include "tui/query/stacks/profile.h"

#include <inttypes.h>
#include <stdlib.h>

/* The stacks of all processes by the names of their frames, so that lines and tiers fall together.
 * Path 0 is the empty one. */
struct folding {
    struct texts names;
    struct map children; /* from a path and a name to the longer path */
    VECTOR(struct path) paths;
};

struct path {
    uint32_t parent, name;
    uint64_t time;
    bool is_wanted;
};

/* A function has its file beside it, so that two of one name stay two. */
static uint32_t name_of(struct folding *folding, const struct process *process,
                        const struct function *function)
{
    const char *file = function->file ? paths_shorten(&process->files, function->file) : NULL;
    char *name = file && !strstr(function->name, file) ? xasprintf("%s (%s)", function->name, file)
                                                       : xstrdup(function->name);
    replace_text(&name, text_printable(name, false));
    for (char *at = name; (at = strchr(at, ';'));)
        *at = ',';
    uint32_t id = texts_intern(&folding->names, name);
    free(name);
    return id;
}

static void add_process(struct folding *folding, const struct process *process, const char *filter)
{
    const struct stack_store *store = &process->store;
    uint32_t *names = xcalloc(store->functions.count, sizeof *names),
             *paths = xcalloc(store->stacks.count, sizeof *paths);
    for (uint32_t i = 1; i < store->functions.count; i++)
        names[i] = name_of(folding, process, function_get(process, i));
    for (uint32_t i = 1; i < store->stacks.count; i++) {
        const struct stack *stack = stack_get(process, i);
        struct path path = {paths[stack->parent], names[stack->function], 0,
                            folding->paths.items[paths[stack->parent]].is_wanted};
        if ((paths[i] = map_get(&folding->children, path.parent, path.name)) != NONE)
            continue;
        path.is_wanted = path.is_wanted || function_matches(stack_function(process, i), filter);
        paths[i] = (uint32_t)folding->paths.count;
        map_put(&folding->children, path.parent, path.name, paths[i]);
        PUSH(folding->paths) = path;
    }
    for (struct stack_time time = {0}; profile_next(process, PROFILE_STACKS, &time);)
        folding->paths.items[paths[time.stack]].time += time.nanoseconds;
    free(names);
    free(paths);
}

static void write_path(const struct folding *folding, const struct path *path, FILE *out)
{
    if (path->parent) {
        write_path(folding, &folding->paths.items[path->parent], out);
        fputc(';', out);
    }
    fputs(texts_get(&folding->names, path->name), out);
}

void folded_write(const struct session *session, const struct report *report)
{
    struct folding folding = {0};
    PUSH(folding.paths) = (struct path){.is_wanted = !report->filter};
    for (size_t i = 0; i < session->processes.count; i++)
        add_process(&folding, session->processes.items[i], report->filter);
    for (size_t i = 1; i < folding.paths.count; i++) {
        const struct path *path = &folding.paths.items[i];
        if (path->time > 0 && path->is_wanted) {
            write_path(&folding, path, report->out);
            fprintf(report->out, " %" PRIu64 "\n", path->time);
        }
    }
    texts_free(&folding.names);
    map_free(&folding.children);
    free(folding.paths.items);
}
