#include "tui/reports/documents/summary.h"

#include "tui/model/sums/sum.h"
#include "tui/query/process_list.h"
#include "tui/query/time_split.h"
#include "tui/reports/documents/listing.h"
#include "tui/reports/documents/table_parts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    SCREEN = 36,
    LINES_A_FINDING = 7,
    FINDINGS_IN_BRIEF = 3,
    MOST_PROCESSES = 100,
    MOST_ODD = 3
};

static char *title_of(const struct process *process, size_t count)
{
    static const char *const states[] = {[STATE_LIVE] = "up",
                                         [STATE_DETACHED] = "up",
                                         [STATE_ENDED] = "ended after",
                                         [STATE_LOST] = "last seen after"};
    char others[96] = "";
    if (count > 1)
        snprintf(others, sizeof others, " and %s more, summed",
                 format_quantity(quantity_whole((wide)count - 1, UNIT_COUNT), true).text);
    return xasprintf("Process %" PRIu64 " (%s)%s, %s, %s %s", process->pid,
                     process_name(process).text, others, process->vm, states[process->state],
                     format_duration(time_between(process->started, process->time)).text);
}

void summary_write_time(const struct document *document, const struct process *process,
                        const char *lead)
{
    struct time_split split = time_split_of(process);
    if (split.total <= 0)
        return;
    char *phrase = time_split_phrase(&split);
    struct short_text total =
        format_quantity(quantity_whole((wide)split.total, UNIT_NANOSECONDS), false);
    if (document->format->timeline) {
        document_say(document, TONE_PLAIN, "%s%s of CPU%s", lead, total.text,
                     process->distortion ? ", distorted" : "");
        document->format->timeline(document, process);
    } else {
        document_say(document, TONE_PLAIN, "%s%s of CPU%s: %s", lead, total.text,
                     process->distortion ? ", distorted" : "", phrase);
    }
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

/* All that changes how the numbers must be read. */
static void write_caveats(const struct document *document, const struct process *process)
{
    if (process->reset_time)
        document_say(document, TONE_PLAIN,
                     "Totals, and AVG RATE, since the VM reset its counters %s earlier.",
                     format_duration(time_between(process->reset_time, process->time)).text);
    else if (process->sample_count > 0)
        document_say(
            document, TONE_PLAIN, "%s",
            !process->tables.items[TABLE_EXITS]->counts_from_attaching
                ? "Totals since it started; AVG RATE is a lifetime average."
                : "Totals since it started where the VM keeps them, else since jittop attached.");
    if (document->report->has_rates)
        document_say(document, TONE_PLAIN, "RATE, GROWTH and NOW are current: over the %s watched.",
                     format_duration(process->tables.items[TABLE_PROCESS]->span).text);
    if (why_incomplete(process))
        document_say(document, TONE_PLAIN, "Incomplete: %s.", why_incomplete(process));
    if (process_staleness(process))
        document_say(document, TONE_PLAIN,
                     "The VM's values are %s old: it has been idle or blocked since.",
                     format_duration(process_staleness(process)).text);
    bool has_said_distortion = !process->distortion;
    for (size_t i = 0; i < process->notes.count; i++) {
        const struct note *note = &process->notes.items[i];
        if (note->table || !note->text)
            continue;
        document_say(document, TONE_NOTE, "%s", note->text);
        has_said_distortion = has_said_distortion || strcmp(note->text, process->distortion) == 0;
    }
    if (!has_said_distortion)
        document_say(document, TONE_NOTE, "%s", process->distortion);
}

static char *status_of(const struct process *process, const struct finding *finding)
{
    return xasprintf(
        "[%s] began %s %s, %s%s", process->findings.rules.items[finding->rule].id,
        finding->is_older ? "before" : "at",
        format_clock(time_between(process->started, finding->began)).text,
        finding->ended ? "cleared at " : "still active",
        finding->ended ? format_clock(time_between(process->started, finding->ended)).text : "");
}

size_t summary_write_findings(const struct document *document, const struct process *process,
                              size_t limit)
{
    const struct findings *findings = &process->findings;
    size_t count = smaller(findings->episodes.count, limit);
    for (size_t rank = 0; rank < count; rank++) {
        const struct finding *finding = findings_ranked(findings, rank),
                             *before = findings_ranked(findings, rank - 1);
        bool is_advised = before && before->advice && finding->advice &&
                          strcmp(before->advice, finding->advice) == 0;
        char *status = status_of(process, finding);
        document_callout(document, process,
                         (struct callout){finding->message,
                                          status,
                                          is_advised ? NULL : finding->advice,
                                          {finding->file, finding->line},
                                          .number = rank + 1,
                                          .is_cleared = finding->ended});
        free(status);
    }
    if (count < findings->episodes.count)
        document_say(document, TONE_PLAIN, "... and %zu more findings; --all has them.",
                     findings->episodes.count - count);
    if (count == 0 && process->sample_count > 0)
        document_say(document, TONE_GOOD, "No findings.%s",
                     time_is_too_short(process)
                         ? " Where the time goes is not judged under half a second of CPU."
                         : "");
    return count;
}

static void write_body(const struct document *document, const struct process *process)
{
    const struct report *report = document->report;
    bool is_full = report->wants_all || report->filter || document->format->listing;
    size_t findings =
        summary_write_findings(document, process, is_full ? SIZE_MAX : FINDINGS_IN_BRIEF);
    if (document->format->listing)
        write_listings(document, process);
    if (is_full)
        write_all_tables(document, process);
    else
        write_chosen_tables(document, process, SCREEN - (int)(findings * LINES_A_FINDING));
}

static void write_process(const struct document *document, const struct process *process)
{
    summary_write_time(document, process, "");
    write_caveats(document, process);
    write_body(document, process);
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

static void write_process_list(const struct document *document, const struct session *session)
{
    struct process_list list = {0};
    process_list_build(&list, session, NULL, false);
    document->format->table(document, "processes", &list.grid, MOST_PROCESSES);
    free(list.members.items);
}

static void write_sum(const struct document *document, const struct session *session,
                      const process_vector *members)
{
    struct process_sum sum = {0};
    const struct process *process = process_sum_update(&sum, members);
    char *title = title_of(process, members->count);
    document->format->begin(document, title);
    summary_write_time(document, process, "");
    write_caveats(document, process);
    write_members(document, members);
    write_body(document, process);
    if (document->format->listing)
        write_process_list(document, session);
    free(title);
    process_sum_free(&sum);
}

static void write_each(const struct document *document, const struct session *session, size_t count)
{
    if (count != 1) {
        char *title = xasprintf("%zu processes", count);
        document->format->begin(document, title);
        write_process_list(document, session);
        free(title);
    }
    for (size_t i = 0; i < session->processes.count; i++) {
        const struct process *process = session->processes.items[i];
        char *title = process->vm ? title_of(process, 1) : NULL;
        if (title) {
            (count == 1 ? document->format->begin : document->format->heading)(document, title);
            write_process(document, process);
        }
        free(title);
    }
}

void summary_write(const struct document *document, const struct session *session)
{
    process_vector members = session_sampled(session);
    size_t count = 0;
    for (size_t i = 0; i < session->processes.count; i++)
        count += session->processes.items[i]->vm != NULL;
    if (members.count > 1 && !document->report->wants_all)
        write_sum(document, session, &members);
    else if (count > 0 || document->format->end)
        write_each(document, session, count);
    document_end(document);
    free(members.items);
}
