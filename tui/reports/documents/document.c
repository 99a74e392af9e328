#include "tui/reports/documents/document.h"

#include <stdarg.h>
#include <stdlib.h>

void document_section(const struct document *document, const char *title)
{
    if (document_is_page(document))
        document->format->section(document, title);
}

void document_say(const struct document *document, enum tone tone, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    document->format->paragraph(document, tone, must(length < 0 ? NULL : text));
    free(text);
}

void document_table(const struct document *document, const char *title, struct grid *grid,
                    size_t limit, const struct place *places)
{
    document->format->table(document, title, grid, limit, places);
}

void document_callout(const struct document *document, const struct process *process,
                      struct callout callout)
{
    struct source_line line = {0};
    char remark[64];
    callout.process = process;
    if (report_read_source(document->report, process, callout.place, &line))
        callout.quote = line.text + strspn(line.text, " ");
    snprintf(remark, sizeof remark, "the file is %s%s",
             line.encoding ? "in " : "newer than the process", line.encoding ? line.encoding : "");
    callout.remark = line.encoding || (callout.quote && line.is_newer) ? remark : NULL;
    document->format->callout(document, &callout);
}

void document_flame(const struct document *document, struct drawing *drawing)
{
    if (drawing->boxes.count > 1)
        document->format->flame(document, drawing);
    for (size_t i = 0; i < drawing->boxes.count; i++)
        free(drawing->boxes.items[i].detail);
    free(drawing->boxes.items);
}

void document_end(struct document *document)
{
    if (document->format->end)
        document->format->end(document);
}
