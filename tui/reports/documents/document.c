#include "tui/reports/documents/document.h"

#include <stdarg.h>
#include <stdlib.h>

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

void document_callout(const struct document *document, const struct process *process,
                      struct callout callout)
{
    struct source_line line = {0};
    char remark[64];
    if (report_read_source(document->report, process, callout.place, &line))
        callout.quote = line.text + strspn(line.text, " ");
    snprintf(remark, sizeof remark, "the file is %s%s",
             line.encoding ? "in " : "newer than the process", line.encoding ? line.encoding : "");
    callout.remark = line.encoding || (callout.quote && line.is_newer) ? remark : NULL;
    document->format->callout(document, &callout);
}

void document_end(const struct document *document)
{
    if (document->format->end)
        document->format->end(document);
}
