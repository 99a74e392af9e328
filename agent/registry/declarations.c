#include "agent/registry/declarations.h"

#include "proto/protocol.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { FIELDS_START = FRAME_HEADER + 1 };

static int compare_subjects(const void *left, const void *right)
{
    const struct declaration *a = left, *b = right;
    if (a->subject_end != b->subject_end)
        return a->subject_end < b->subject_end ? -1 : 1;
    return memcmp(a->frame.data + FIELDS_START, b->frame.data + FIELDS_START,
                  a->subject_end - FIELDS_START);
}

static void make_newest(struct declarations *all, struct declaration *declaration)
{
    declaration->revision = ++all->revision;
    if (declaration == all->newest)
        return;
    if (declaration->newer)
        declaration->newer->older = declaration->older;
    if (declaration->older)
        declaration->older->newer = declaration->newer;
    declaration->older = all->newest;
    declaration->newer = NULL;
    if (all->newest)
        all->newest->newer = declaration;
    all->newest = declaration;
}

int declarations_store(struct declarations *all, struct declaration *draft, bool is_rule)
{
    struct declaration **found = tfind(draft, &all->tree, compare_subjects), *kept;
    struct buffer frame = draft->frame;
    if (found) {
        kept = *found;
        if (kept->frame.size == frame.size && memcmp(kept->frame.data, frame.data, frame.size) == 0)
            return 0;
        draft->frame = kept->frame;
        kept->frame = frame;
    } else {
        if (is_rule ? all->rule_count == RULE_LIMIT : all->count == DECLARATION_LIMIT)
            return -ENOSPC;
        if (!(kept = malloc(sizeof *kept)))
            return -ENOMEM;
        *kept = *draft;
        if (!tsearch(kept, &all->tree, compare_subjects)) {
            free(kept);
            return -ENOMEM;
        }
        draft->frame = (struct buffer){0};
        ++*(is_rule ? &all->rule_count : &all->count);
    }
    make_newest(all, kept);
    return 0;
}

void declarations_write(const struct declarations *declarations, uint64_t *revision, size_t piece,
                        struct buffer *out)
{
    const struct declaration *next = NULL;
    for (const struct declaration *at = declarations->newest; at && at->revision > *revision;
         at = at->older)
        next = at;
    for (; next && out->size < piece; next = next->newer) {
        buffer_append(out, next->frame.data, next->frame.size);
        *revision = next->revision;
    }
}
