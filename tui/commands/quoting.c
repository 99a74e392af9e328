#include "tui/commands/quoting.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_FILES = 64 };

static void forget_oldest(struct quoting *quoting)
{
    source_file_free(&quoting->files.items->file);
    free(quoting->files.items->name);
    REMOVE(quoting->files, 0);
}

static const struct source_file *file_named(struct quoting *quoting, const struct process *process,
                                            const char *name)
{
    for (size_t i = quoting->files.count; i-- > 0;)
        if (quoting->files.items[i].process == process &&
            strcmp(quoting->files.items[i].name, name) == 0)
            return &quoting->files.items[i].file;
    if (quoting->files.count == MOST_FILES)
        forget_oldest(quoting);
    struct quoted_file *quoted = &PUSH(quoting->files);
    *quoted = (struct quoted_file){process, .name = xstrdup(name)};
    source_file_read(&quoted->file, quoting->finder, process, name);
    return &quoted->file;
}

static bool read_line(void *data, const struct process *process, struct place place,
                      struct source_line *line)
{
    const struct source_file *file = file_named(data, process, place.file);
    line->is_newer = file->is_newer;
    line->encoding = file->encoding;
    return !file->problem && source_file_line(file, place.line, line->text);
}

struct source_reader quoting_reader(struct quoting *quoting)
{
    return (struct source_reader){read_line, quoting};
}

void quoting_free(struct quoting *quoting)
{
    while (quoting->files.count > 0)
        forget_oldest(quoting);
    free(quoting->files.items);
}
