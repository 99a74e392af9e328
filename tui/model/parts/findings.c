#include "tui/model/parts/findings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SHARE_ENDING "% of CPU: "

size_t findings_active_count(const struct findings *findings)
{
    size_t count = 0;
    for (size_t i = 0; i < findings->episodes.count; i++)
        count += !findings->episodes.items[i].ended;
    return count;
}

const struct finding *findings_ranked(const struct findings *findings, size_t rank)
{
    return rank < findings->episodes.count ? &findings->episodes.items[rank] : NULL;
}

/* Of those that have no weight, the active ones go from the oldest and the others from the latest.
 */
static bool precedes(const struct finding *a, const struct finding *b)
{
    if (!a->ended != !b->ended)
        return !a->ended;
    if (!isnan(a->weight) || !isnan(b->weight))
        return isnan(b->weight) || a->weight > b->weight;
    return a->ended ? a->began > b->began : a->began < b->began;
}

/* An insertion sort, since the list is short and nearly in order, and equals must stay put. */
void findings_sort(struct findings *findings)
{
    struct finding *episodes = findings->episodes.items;
    for (size_t i = 1; i < findings->episodes.count; i++) {
        struct finding moved = episodes[i];
        size_t at = i;
        for (; at > 0 && precedes(&moved, &episodes[at - 1]); at--)
            episodes[at] = episodes[at - 1];
        episodes[at] = moved;
    }
}

char *finding_message(double share, const char *text)
{
    if (isnan(share))
        return xstrdup(text);
    return share < 0.005 ? xasprintf("<1%s%s", SHARE_ENDING, text)
                         : xasprintf("%.0f%s%s", 100 * share, SHARE_ENDING, text);
}

const char *finding_text(const struct finding *finding)
{
    return isnan(finding->share) ? finding->message
                                 : strstr(finding->message, SHARE_ENDING) + strlen(SHARE_ENDING);
}

void findings_remove(struct findings *findings, size_t index)
{
    struct finding *finding = &findings->episodes.items[index];
    free(finding->place);
    free(finding->message);
    free(finding->advice);
    free(finding->worst_message);
    REMOVE(findings->episodes, index);
}

void findings_drop_cleared(struct findings *findings)
{
    for (size_t i = findings->episodes.count; i-- > 0;)
        if (findings->episodes.items[i].ended)
            findings_remove(findings, i);
}

void findings_free(struct findings *findings)
{
    while (findings->episodes.count > 0)
        findings_remove(findings, findings->episodes.count - 1);
    free(findings->episodes.items);
    rules_free(&findings->rules);
}
