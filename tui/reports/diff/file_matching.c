#include "tui/reports/diff/file_matching.h"

#include <stdlib.h>
#include <string.h>

/* The paths of one side that the other lacks, and for each ending the one path that has it. */
struct strangers {
    struct paths paths;
    VECTOR(const char *) by_ending;
};

static void gather_strangers(struct strangers *strangers, const struct texts *ours,
                             const struct texts *theirs)
{
    for (size_t i = 0; i < ours->by_id.count; i++) {
        const char *path = ours->by_id.items[i];
        if (texts_find(theirs, path))
            continue;
        paths_add(&strangers->paths, path);
        for (const char *ending = NULL; (ending = path_next_ending(path, ending));) {
            size_t id = texts_find(&strangers->paths.endings, ending);
            EXTEND(strangers->by_ending, id + 1);
            strangers->by_ending.items[id] = path;
        }
    }
}

/* Returns the path that has this ending, or NULL unless exactly one has. */
static const char *only_path_with(const struct strangers *strangers, const char *ending)
{
    uint32_t id = texts_find(&strangers->paths.endings, ending);
    return id && id < strangers->by_ending.count && strangers->paths.counts.items[id] == 1
               ? strangers->by_ending.items[id]
               : NULL;
}

/* Two paths are of one file if they share an ending that no other path of either side has. */
static const char *counterpart(const struct strangers *ours, const struct strangers *theirs,
                               const char *path)
{
    for (const char *ending = NULL; (ending = path_next_ending(path, ending));)
        if (only_path_with(ours, ending) == path && only_path_with(theirs, ending))
            return only_path_with(theirs, ending);
    return path;
}

static void strangers_free(struct strangers *strangers)
{
    paths_free(&strangers->paths);
    free(strangers->by_ending.items);
}

void file_matching_take(struct file_matching *matching, const struct session *session)
{
    texts_free(&matching->side);
    matching->side = (struct texts){0};
    for (size_t i = 0; i < session->processes.count; i++) {
        const struct texts *files = &session->processes.items[i]->files.whole;
        for (size_t j = 0; j < files->by_id.count; j++)
            texts_intern(&matching->side, files->by_id.items[j]);
    }
    struct strangers ours = {0}, theirs = {0};
    gather_strangers(&ours, &matching->side, &matching->known);
    gather_strangers(&theirs, &matching->known, &matching->side);
    matching->known_as.count = 0;
    for (size_t i = 0; i < matching->side.by_id.count; i++)
        PUSH(matching->known_as) = texts_intern(
            &matching->known, counterpart(&ours, &theirs, matching->side.by_id.items[i]));
    strangers_free(&ours);
    strangers_free(&theirs);
}

const char *file_matching_get(const struct file_matching *matching, const char *file)
{
    uint32_t id = file ? texts_find(&matching->side, file) : 0;
    return id ? texts_get(&matching->known, matching->known_as.items[id - 1]) : file;
}

char *label_without_folders(const char *label, const char *file)
{
    const char *name = path_next_ending(file, NULL);
    char *copy = xstrdup(label);
    for (char *at = copy; *name && (at = strstr(at, name)); at += strlen(name)) {
        size_t shared = 0;
        while (at - shared > copy && name - shared > file &&
               at[-1 - (ptrdiff_t)shared] == name[-1 - (ptrdiff_t)shared])
            shared++;
        at = memmove(at - shared, at, strlen(at) + 1);
    }
    return copy;
}

void file_matching_free(struct file_matching *matching)
{
    texts_free(&matching->known);
    texts_free(&matching->side);
    free(matching->known_as.items);
}
