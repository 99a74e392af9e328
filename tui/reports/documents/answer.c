#include "tui/reports/documents/answer.h"

#include "tui/query/stacks/hot_spots.h"
#include "tui/query/time_split.h"

#include <stdlib.h>

static char *status_of(const struct process *process, const struct finding *finding)
{
    return xasprintf(
        "[%s] began %s %s, %s%s", process->findings.rules.items[finding->rule].id,
        finding->is_older ? "before" : "at",
        format_clock(time_between(process->started, finding->began)).text,
        finding->ended ? "cleared at " : "still active",
        finding->ended ? format_clock(time_between(process->started, finding->ended)).text : "");
}

static void write_finding(const struct document *document, const struct process *process,
                          size_t rank)
{
    const struct finding *finding = findings_ranked(&process->findings, rank),
                         *before = findings_ranked(&process->findings, rank - 1);
    bool is_advised =
        before && before->advice && finding->advice && strcmp(before->advice, finding->advice) == 0;
    char *status = status_of(process, finding);
    struct callout callout = {finding->ended ? CALLOUT_CLEARED : CALLOUT_TROUBLE,
                              finding->message,
                              is_advised ? NULL : finding->advice,
                              status,
                              rank + 1,
                              {finding->file, finding->line},
                              .grounds = grounds_of(process, finding)};
    document_callout(document, process, callout);
    grounds_free(&callout.grounds);
    free(status);
}

static size_t write_top_hot_spot(const struct document *document, const struct process *process)
{
    struct hot_spots spots = hot_spots_of(process, 1, document->report->filter);
    size_t count = spots.ranked.count;
    if (count > 0)
        document_callout(document, process,
                         (struct callout){CALLOUT_HOT_SPOT, spots.ranked.items->message,
                                          .place = stack_place(process, spots.ranked.items->stack),
                                          .grounds.via = spots.ranked.items->via});
    hot_spots_free(&spots);
    return count;
}

size_t write_answer(const struct document *document, const struct process *process,
                    size_t most_findings)
{
    const struct findings *findings = &process->findings;
    size_t count = smaller(findings->episodes.count, most_findings),
           spots = findings_active_count(findings) == 0 ? write_top_hot_spot(document, process) : 0;
    for (size_t rank = 0; rank < count; rank++)
        write_finding(document, process, rank);
    if (count < findings->episodes.count)
        document_say(document, TONE_PLAIN, "... and %zu more findings; --all has them.",
                     findings->episodes.count - count);
    if (count == 0 && process->sample_count > 0)
        document_say(document, TONE_GOOD, "No findings.%s",
                     time_is_too_short(process) && !spots
                         ? " Where the time goes is not judged under half a second of CPU."
                         : "");
    return count + spots;
}
