#include "tui/commands/quoting.h"

#include <string.h>

static bool read_line(void *data, const struct process *process, struct place place,
                      struct source_line *line)
{
    struct quoting *quoting = data;
    if (!quoting->name || quoting->process != process || strcmp(quoting->name, place.file) != 0) {
        quoting_free(quoting);
        quoting->process = process;
        quoting->name = xstrdup(place.file);
        source_file_read(&quoting->file, quoting->finder, process, place.file);
    }
    const char *text =
        quoting->file.problem ? NULL : source_file_line(&quoting->file, place.line, line->text);
    if (text && text != line->text)
        memmove(line->text, text, strlen(text) + 1);
    line->is_newer = quoting->file.is_newer;
    line->encoding = quoting->file.encoding;
    return text != NULL;
}

struct source_reader quoting_reader(struct quoting *quoting)
{
    return (struct source_reader){read_line, quoting};
}

void quoting_free(struct quoting *quoting)
{
    if (quoting->name)
        source_file_free(&quoting->file);
    replace(&quoting->name, NULL);
}
