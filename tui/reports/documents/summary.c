#include "tui/reports/documents/summary.h"

#include "tui/model/sums/sum.h"
#include "tui/query/process_list.h"
#include "tui/query/time_split.h"
#include "tui/reports/documents/answer.h"
#include "tui/reports/documents/code_parts.h"
#include "tui/reports/documents/sheet.h"
#include "tui/reports/documents/stack_parts.h"
#include "tui/reports/documents/table_parts.h"
#include "tui/reports/documents/thread_parts.h"
#include "tui/reports/family_time.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    SCREEN = 36,
    LINES_A_FINDING = 7,
    FINDINGS_IN_BRIEF = 3,
    HOT_SPOTS_IN_BRIEF = 5,
    THREADS_IN_BRIEF = 4,
    HOT_SPOTS_ON_PAGE = 200,
    ROWS_IN_FULL = 30,
    MOST_PROCESSES = 100,
    MOST_ODD = 3
};

#define LEAST_SHARE 0.02
#define LEAST_UNSEEN_SHARE 0.05
#define LEAST_UNSEEN_TIME (100.0 * (double)MILLISECOND)

static char *title_of(const struct process *process, const process_vector *members)
{
    static const char *const states[] = {[STATE_LIVE] = "up",
                                         [STATE_DETACHED] = "up",
                                         [STATE_ENDED] = "ended after",
                                         [STATE_LOST] = "last seen after"};
    char others[96] = "";
    size_t count = 0;
    for (size_t i = 0; i < members->count; i++)
        count += larger(members->items[i]->member_count, 1);
    if (count > 1)
        snprintf(others, sizeof others, " and %s more, summed",
                 format_quantity(quantity_whole((wide)count - 1, UNIT_COUNT), true).text);
    return xasprintf("Process %" PRIu64 " (%s)%s, %s, %s %s", process->pid,
                     process_name(process).text, others, process->vm, states[process->state],
                     format_duration(time_between(process->started, process->time)).text);
}

static void write_waiting(const struct document *document, const struct activity *activity)
{
    char *list = xstrdup("");
    for (enum wait_kind kind = 0; kind < WAIT_IDLE; kind++)
        if (activity->waits[kind] >= LEAST_SHARE * (activity->cpu + activity->waiting) &&
            activity->waits[kind] > 0)
            replace_text(&list, xasprintf("%s%s%s %s", list, *list ? ", " : "",
                                          format_time(activity->waits[kind]).text,
                                          wait_phrases[kind].title));
    if (*list)
        document_say(document, TONE_NOTE, "Its threads spent %s.", list);
    free(list);
}

void summary_write_time(const struct document *document, const struct process *process,
                        const char *lead)
{
    struct time_split split = time_split_of(process);
    struct activity activity = activity_of(process);
    char *phrase = time_split_phrase(&split);
    const char *flaw = process->remarks.distortion ? ", distorted" : "";
    if (split.total > 0 && document_is_page(document))
        document_say(document, TONE_PLAIN, "%sAll threads together used %s of CPU in %s%s.", lead,
                     format_time(split.total).text,
                     format_duration((uint64_t)activity.elapsed).text, flaw);
    else if (split.total > 0)
        document_say(document, TONE_PLAIN, "%s%s of CPU%s: %s", lead, format_time(split.total).text,
                     flaw, phrase);
    write_waiting(document, &activity);
    if (document_is_page(document))
        document->format->timeline(document, process);
    free(phrase);
}

static const char *why_incomplete(const struct process *process)
{
    if (process->sample_count == 0)
        return process->is_cut ? "the recording ends before its first sample"
                               : "it was killed or replaced before its first sample";
    if (process->is_cut)
        return "the recording ends before the process did";
    if (process_is_complete(process) || process->member_count)
        return NULL;
    return process->was_replaced
               ? "it went on as another program, by exec, after this sample"
               : "it ended without a last sample, so these values are from the one before";
}

static bool is_sampled_since_attaching(const process_vector *members)
{
    for (size_t i = 0; i < members->count; i++) {
        const struct source *probe = &members->items[i]->transport.sources[SOURCE_PROBE];
        if (probe->sample_count > 0 && !probe->is_seen_from_start)
            return true;
    }
    return false;
}

static void write_span(const struct document *document, const struct process *process,
                       const process_vector *members)
{
    const struct table *usage = process->tables.items[TABLE_PROCESS];
    if (process->is_marked)
        document_say(document, TONE_PLAIN, "Totals are of the part from %s to %s of its uptime.",
                     format_clock(time_between(process->started, table_since(process, usage))).text,
                     format_clock(time_between(process->started, process->time)).text);
    else if (process->reset_time)
        document_say(document, TONE_PLAIN,
                     "Totals, and AVG RATE, since the VM reset its counters %s earlier.",
                     format_duration(time_between(process->reset_time, process->time)).text);
    else if (is_sampled_since_attaching(members))
        document_say(document, TONE_NOTE,
                     "CPU time and waiting are of the %s watched. Other totals are since it "
                     "started where the VM keeps them, else since jittop attached.",
                     format_duration((uint64_t)activity_of(process).elapsed).text);
    else if (process->sample_count > 0)
        document_say(document, TONE_PLAIN,
                     "Totals since it started; AVG RATE is a lifetime average.");
}

/* All that changes how the numbers must be read. */
static void write_caveats(const struct document *document, const struct process *process,
                          const process_vector *members)
{
    write_span(document, process, members);
    if (document->report->has_rates)
        document_say(document, TONE_PLAIN, "RATE, GROWTH and NOW are current: over the %s watched.",
                     format_duration(process->tables.items[TABLE_PROCESS]->span).text);
    if (why_incomplete(process))
        document_say(document, TONE_PLAIN, "Incomplete: %s.", why_incomplete(process));
    if (process_staleness(process))
        document_say(document, TONE_PLAIN,
                     "The VM's values are %s old: it has been idle or blocked since.",
                     format_duration(process_staleness(process)).text);
    bool has_said_distortion = !process->remarks.distortion;
    for (size_t i = 0; i < process->remarks.notes.count; i++) {
        const struct note *note = &process->remarks.notes.items[i];
        if (note->table || !note->text)
            continue;
        document_say(document, TONE_NOTE, "%s", note->text);
        has_said_distortion =
            has_said_distortion || strcmp(note->text, process->remarks.distortion) == 0;
    }
    if (!has_said_distortion)
        document_say(document, TONE_NOTE, "%s", process->remarks.distortion);
}

static void write_members(const struct document *document, const process_vector *members)
{
    char **oddities = family_oddities(members);
    size_t odd = 0, incomplete = 0;
    for (size_t i = 0; i < members->count; i++) {
        if (oddities[i] && odd++ < MOST_ODD)
            document_say(document, TONE_BAD, "Process %" PRIu64 " differs from the rest: %s",
                         members->items[i]->pid, oddities[i]);
        incomplete += !process_is_complete(members->items[i]) && !members->items[i]->is_cut;
        free(oddities[i]);
    }
    if (incomplete > 0)
        document_say(document, TONE_PLAIN, "Incomplete: %zu of them ended without a last sample.",
                     incomplete);
    free(oddities);
}

/* The kernel knows the time of every descendant, even of one that no stream tells of. */
static void write_unseen_time(const struct document *document, const struct session *session)
{
    double unseen = (double)session->spent - session_cpu_time(session);
    if (unseen > LEAST_UNSEEN_TIME && unseen > LEAST_UNSEEN_SHARE * (double)session->spent)
        document_say(document, TONE_NOTE,
                     "Processes that had no JIT or ended too soon to be sampled used %s more, "
                     "which makes %s of CPU in all.",
                     format_time(unseen).text, format_time((double)session->spent).text);
}

static void write_process_list(const struct document *document, const struct session *session)
{
    struct process_list list = {0};
    process_list_build(&list, session, NULL, false);
    document_table(document, "processes", &list.grid, MOST_PROCESSES, NULL);
    free(list.members.items);
}

/* A process or a sum. `session` is NULL unless it stands for all of that. */
struct subject {
    const struct process *process;
    const process_vector *members;
    const struct session *session;
};

static void write_remarks(const struct document *document, const struct subject *subject)
{
    if (subject->session)
        write_unseen_time(document, subject->session);
    if (subject->process->member_count)
        write_members(document, subject->members);
    write_caveats(document, subject->process, subject->members);
}

static void write_page(const struct document *document, const struct subject *subject)
{
    const struct process *process = subject->process;
    if (document->report->function) {
        write_wished_code(document, process);
        document_section(document, "Findings");
    }
    write_answer(document, process, SIZE_MAX);
    document_section(document, "Time");
    summary_write_time(document, process, "");
    write_remarks(document, subject);
    write_hot_spots(document, process, HOT_SPOTS_ON_PAGE);
    write_flames(document, process);
    if (profile_has(process, PROFILE_STACKS))
        document_section(document, "Functions");
    write_breakdowns(document, process, PAGE_ROWS);
    write_threads(document, process, PAGE_ROWS);
    write_thread_dump(document, process);
    if (!document->report->function)
        write_hottest_code(document, process);
    write_all_tables(document, process);
    if (process->member_count) {
        document_section(document, "Processes");
        write_process_list(document, subject->session);
    }
    document->format->source(document);
}

static void write_text(const struct document *document, const struct process *process)
{
    bool is_full = document->report->wants_all || document->report->filter;
    summary_write_time(document, process, "");
    if (document->report->function) {
        write_wished_code(document, process);
        return;
    }
    size_t lines =
        LINES_A_FINDING * write_answer(document, process, is_full ? SIZE_MAX : FINDINGS_IN_BRIEF);
    lines += write_hot_spots(document, process, is_full ? ROWS_IN_FULL : HOT_SPOTS_IN_BRIEF);
    if (is_full) {
        write_breakdowns(document, process, ROWS_IN_FULL);
        write_threads(document, process, ROWS_IN_FULL);
        write_thread_dump(document, process);
        write_all_tables(document, process);
    } else {
        struct activity activity = activity_of(process);
        if (activity_is_blocked(&activity))
            lines += write_threads(document, process, THREADS_IN_BRIEF);
        write_chosen_tables(document, process, SCREEN - (int)lines);
    }
}

static void write_subject(struct document *document, const struct subject *subject, bool is_alone)
{
    char *title = title_of(subject->process, subject->members);
    if (is_alone)
        document->format->begin(document, title);
    else
        document->format->heading(document, title);
    document->process = subject->process;
    if (document_is_page(document)) {
        write_page(document, subject);
    } else {
        write_text(document, subject->process);
        fputc('\n', document->out);
        write_remarks(document, subject);
    }
    free(title);
}

static void write_each(struct document *document, const struct session *session, size_t count)
{
    if (count != 1) {
        char *title = xasprintf("%zu processes", count);
        document->format->begin(document, title);
        write_process_list(document, session);
        write_unseen_time(document, session);
        free(title);
    }
    for (size_t i = 0; i < session->processes.count; i++) {
        const struct process *process = session->processes.items[i];
        if (process->vm)
            write_subject(document,
                          &(struct subject){process, &(process_vector){&process, 1, 1},
                                            count == 1 ? session : NULL},
                          count == 1);
    }
}

void summary_write(struct document *document, const struct session *session)
{
    process_vector members = session_sampled(session);
    struct process_sum sum = {0};
    size_t count = 0;
    for (size_t i = 0; i < session->processes.count; i++)
        count += session->processes.items[i]->vm != NULL;
    if (members.count > 1 && !document->report->wants_all)
        write_subject(document,
                      &(struct subject){process_sum_update(&sum, &members), &members, session},
                      true);
    else if (count > 0 || document_is_page(document))
        write_each(document, session, count);
    document_end(document);
    process_sum_free(&sum);
    free(members.items);
}
