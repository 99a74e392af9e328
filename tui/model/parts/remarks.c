#include "tui/model/parts/remarks.h"

#include <stdlib.h>

void remarks_explain(struct remarks *remarks, struct explanation explanation)
{
    uint32_t table = explanation.table, label = explanation.label;
    uint32_t index = map_get(&remarks->explained, table, label);
    if (index == NONE) {
        map_put(&remarks->explained, table, label, index = (uint32_t)remarks->explanations.count);
        EXTEND(remarks->explanations, index + 1U);
    }
    free(remarks->explanations.items[index].help);
    remarks->explanations.items[index] = explanation;
}

const struct explanation *remarks_explanation(const struct remarks *remarks, uint32_t table,
                                              uint32_t label)
{
    uint32_t index = map_get(&remarks->explained, table, label);
    return index == NONE ? NULL : &remarks->explanations.items[index];
}

const char *remarks_note(const struct remarks *remarks, const char *table)
{
    for (size_t i = 0; i < remarks->notes.count; i++) {
        const struct note *note = &remarks->notes.items[i];
        if (note->text &&
            (table && note->table ? strcmp(table, note->table) == 0 : table == note->table))
            return note->text;
    }
    return NULL;
}

static const char *note_at(const struct remarks *remarks, size_t position)
{
    return position == 0 ? remarks->distortion : remarks->notes.items[position - 1].text;
}

const char *remarks_next_note(const struct remarks *remarks, size_t *next)
{
    while (*next <= remarks->notes.count) {
        const char *text = note_at(remarks, (*next)++);
        for (size_t i = 0; text && i + 1 < *next; i++)
            text = note_at(remarks, i) && strcmp(note_at(remarks, i), text) == 0 ? NULL : text;
        if (text)
            return text;
    }
    return NULL;
}

void remarks_free(struct remarks *remarks)
{
    for (size_t i = 0; i < remarks->explanations.count; i++)
        free(remarks->explanations.items[i].help);
    for (size_t i = 0; i < remarks->notes.count; i++)
        free(remarks->notes.items[i].said);
    free(remarks->explanations.items);
    free(remarks->notes.items);
    free(remarks->distortion);
    map_free(&remarks->explained);
}
