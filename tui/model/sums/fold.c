#include "tui/model/sums/fold.h"

#include "tui/model/sums/own_part.h"

#include <stdlib.h>

/* The fold keeps the part from before the viewer's reset too, so that the reset can be undone. */
static void add_cell(struct cell *ours, const struct process *ended, const struct cell *theirs,
                     bool has_parent)
{
    wide shown = cell_own_part(ended, theirs, has_parent, false);
    wide before = cell_part_before_mark(ended, theirs, has_parent);
    if (ours->kind == KIND_PEAK)
        ours->value = shown > (int64_t)ours->value ? (uint64_t)shown : ours->value;
    else
        ours->value += (uint64_t)(shown + before);
    ours->origin += (uint64_t)before;
    ours->incoming = ours->value;
}

static void add_table(struct translation *translation, const struct table *theirs, bool has_parent)
{
    const struct process *ended = translation->member;
    struct table *ours = translate_table(translation, theirs);
    for (uint32_t i = 0; i < theirs->row_count; i++) {
        uint32_t row = translate_row(translation, theirs, i);
        for (size_t value = 0; row != NONE && value < ours->rows.items[row].width; value++)
            add_cell(&translation->sum->cells.items[ours->rows.items[row].cell + value], ended,
                     &ended->cells.items[theirs->rows.items[i].cell + value], has_parent);
    }
    for (size_t i = 0; i < theirs->history.slices.count; i++)
        history_insert(&ours->history,
                       translate_slice(translation, theirs, &theirs->history.slices.items[i]),
                       ours->rows.count);
    table_add_flags(ours, theirs);
    ours->time = larger(ours->time, theirs->time);
}

/* A finding of one rule at one place is kept once, and has cleared by now. */
static void add_findings(struct translation *translation)
{
    enum { MOST_FINDINGS = 200 };
    const struct process *ended = translation->member;
    struct findings *ours = &translation->sum->findings;
    struct finding copy;
    for (size_t i = 0; i < ended->findings.episodes.count && ours->episodes.count < MOST_FINDINGS;
         i++) {
        if (!translate_finding(translation, &ended->findings.episodes.items[i], &copy))
            continue;
        copy.ended = copy.ended ? copy.ended : ended->time;
        PUSH(ours->episodes) = copy;
        struct finding *same = ours->episodes.items;
        while (same->rule != copy.rule || same->file != copy.file || same->line != copy.line)
            same++;
        same->ended = larger(same->ended, copy.ended);
        if (same < &ours->episodes.items[ours->episodes.count - 1])
            findings_remove(ours, ours->episodes.count - 1);
    }
}

void fold_add(struct fold *fold, const struct process *ended, bool has_parent)
{
    if (!fold->process) {
        fold->process = process_create(ended->stream | UINT64_C(1) << 62);
        process_take_identity(fold->process, ended);
        fold->process->pid = 0;
        fold->process->state = STATE_ENDED;
    }
    struct process *process = fold->process;
    struct translation translation = {0};
    translation_begin(&translation, ended, process, &fold->rows);
    for (size_t i = 0; i < ended->tables.count; i++)
        if (ended->tables.items[i]->is_complete || !table_is_empty(ended, ended->tables.items[i]))
            add_table(&translation, ended->tables.items[i], has_parent);
    translate_explanations(&translation);
    add_findings(&translation);
    translation_free(&translation);
    process->parent = ended->parent;
    process->time = process->taken = larger(process->time, ended->time);
    process->sample_count += ended->sample_count;
    process->member_count++;
}

void fold_free(struct fold *fold)
{
    if (fold->process)
        process_destroy(fold->process);
    row_index_free(&fold->rows);
    *fold = (struct fold){0};
}
