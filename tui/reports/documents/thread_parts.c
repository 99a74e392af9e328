#include "tui/reports/documents/thread_parts.h"

#include "tui/query/stacks/threads.h"
#include "tui/reports/documents/sheet.h"

#include <stdlib.h>

enum { MOST_GROUPS = 20, MOST_FRAMES_SHOWN = 16 };

size_t write_threads(const struct document *document, const struct process *process, size_t limit)
{
    struct thread_list list = {.sort = -1};
    if (!profile_has(process, PROFILE_WAITS))
        return 0;
    thread_list_build(&list, process, document->report->filter);
    if (list.lines.count > 0) {
        document_section(document, "Threads");
        document_table(document, "threads", &list.grid, limit, NULL);
        if (document_is_page(document))
            document_say(document, TONE_NOTE,
                         "100%% is all the time of one thread, and 15x that of fifteen. A thread's "
                         "CPU time includes what it spends in the kernel and in helpers, so it can "
                         "exceed that of the state which it "
                         "mostly works in.");
    }
    free(list.lines.items);
    return smaller(list.lines.count, limit);
}

/* Past the first few frames it keeps only own code, which under a framework may lie far out. */
static void write_group(const struct document *document, const struct process *process,
                        const struct thread_group *group)
{
    char room[PLACE_ROOM], *phrase = thread_group_phrase(process, group);
    uint32_t stack = stack_of_program(process, group->stack);
    struct sheet sheet;
    sheet_begin(&sheet, "frame|place");
    for (size_t depth = 0; stack; stack = stack_get(process, stack)->parent, depth++) {
        static const struct function omission = {.short_name = "..."};
        const struct function *function = stack_function(process, stack);
        if (depth >= MOST_FRAMES_SHOWN / 2 && function->kind != FUNCTION_OWN) {
            if (strcmp(sheet.cells.items[sheet.cells.count - 2], omission.short_name) == 0)
                continue;
            function = &omission;
        }
        sheet_row(&sheet, function->file ? stack_place(process, stack) : (struct place){0});
        sheet_text(&sheet, function->short_name);
        sheet_text(&sheet, function->file ? stack_text(process, stack, room) : NULL);
    }
    if (!document_is_page(document))
        fputc('\n', document->out);
    document_say(document, TONE_PLAIN, "%s", phrase);
    sheet_write(document, &sheet, NULL, MOST_FRAMES_SHOWN);
    free(phrase);
}

void write_thread_dump(const struct document *document, const struct process *process)
{
    thread_dump dump = thread_dump_of(process, NONE);
    for (size_t i = 0, written = 0; i < dump.count && written < MOST_GROUPS; i++) {
        const struct thread_group *group = &dump.items[i];
        if (group->doing == WAIT_IDLE || !stack_of_program(process, group->stack) ||
            document->report->filter)
            continue;
        if (written++ == 0)
            document_section(document, "Thread dump");
        write_group(document, process, group);
    }
    free(dump.items);
}
