#include "tui/model/sums/translation.h"

#include "tui/model/stacks.h"

#include <math.h>
#include <stdlib.h>

void translation_begin(struct translation *translation, const struct process *member,
                       struct process *sum, struct row_index *index)
{
    translation->stream = member->stream;
    translation->member = member;
    translation->sum = sum;
    translation->index = index;
    index->keys.length = 2 + COLUMN_LIMIT;
    EXTEND(translation->texts, member->texts.by_id.count + 1);
    EXTEND(translation->frames, member->store.frames.count);
    EXTEND(translation->stacks, member->store.stacks.count);
    EXTEND(translation->tables, member->tables.count);
    EXTEND(translation->rows, member->cells.count);
}

uint32_t translate_text(struct translation *translation, uint32_t text)
{
    uint32_t *known = &translation->texts.items[text];
    if (text && !*known)
        *known = 1 + texts_intern(&translation->sum->texts,
                                  texts_get(&translation->member->texts, text));
    return text ? *known - 1 : 0;
}

static uint32_t translate_function(struct translation *translation, uint32_t number)
{
    return number
               ? process_add_function(translation->sum, *function_get(translation->member, number))
               : 0;
}

static uint32_t translate_frame(struct translation *translation, uint32_t number)
{
    uint32_t *known = &translation->frames.items[number];
    if (!*known) {
        struct stack_frame frame = translation->member->store.frames.items[number];
        frame.function = translate_function(translation, frame.function);
        *known = 1 + process_add_frame(translation->sum, frame);
    }
    return *known - 1;
}

static uint32_t translate_stack(struct translation *translation, uint32_t number)
{
    uint32_t *known = &translation->stacks.items[number];
    if (number && !*known) {
        const struct stack *stack = stack_get(translation->member, number);
        uint32_t parent = translate_stack(translation, stack->parent);
        *known = 1 + process_add_stack(translation->sum, parent,
                                       translate_frame(translation, stack->frame));
    }
    return number ? *known - 1 : 0;
}

static bool has_same_shape(const struct table *a, const struct table *b)
{
    bool is_same = strcmp(a->shape.name, b->shape.name) == 0 &&
                   a->stack_labels == b->stack_labels && a->label_count == b->label_count &&
                   a->value_count == b->value_count;
    for (size_t i = 0; is_same && i < a->label_count; i++)
        is_same = strcmp(a->shape.labels[i].name, b->shape.labels[i].name) == 0;
    for (size_t i = 0; is_same && i < a->value_count; i++)
        is_same = strcmp(a->shape.values[i].name, b->shape.values[i].name) == 0;
    return is_same;
}

static struct table *find_table(struct process *sum, const struct table *table)
{
    if (!table_has(table, TRAIT_HOSTS_OWN))
        return sum->tables.items[table->index];
    for (size_t i = BUILTINS; i < sum->tables.count; i++)
        if (has_same_shape(sum->tables.items[i], table))
            return sum->tables.items[i];
    struct shape shape = table->shape;
    shape.name = process_keep_text(sum, shape.name);
    for (size_t i = 0; i < COLUMN_LIMIT; i++) {
        shape.labels[i].name = process_keep_text(sum, shape.labels[i].name);
        shape.values[i].name = process_keep_text(sum, shape.values[i].name);
    }
    return process_add_table(sum, &shape, table_has(table, TRAIT_ADDS_UP));
}

struct table *translate_table(struct translation *translation, const struct table *table)
{
    uint32_t *known = &translation->tables.items[table->index];
    if (!*known)
        *known = 1 + find_table(translation->sum, table)->index;
    return translation->sum->tables.items[*known - 1];
}

static uint32_t find_row(struct translation *translation, struct table *table,
                         const struct row *theirs)
{
    struct process *sum = translation->sum;
    struct row_index *index = translation->index;
    struct row row = {.within = translate_text(translation, theirs->within),
                      .label_count = (uint8_t)smaller(theirs->label_count, table->label_count),
                      .width = (uint8_t)smaller(theirs->width, table->value_count),
                      .kind = theirs->kind,
                      .unit = theirs->unit,
                      .is_overflow = theirs->is_overflow};
    uint32_t key[2 + COLUMN_LIMIT] = {table->index, (uint32_t)row.kind << 16 |
                                                        (uint32_t)row.width << 8 | row.is_overflow};
    for (size_t i = 0; i < row.label_count; i++)
        key[2 + i] = theirs->labels[i] & STACK_LABEL
                         ? STACK_LABEL | translate_stack(translation, row_stack(theirs, i))
                         : translate_text(translation, theirs->labels[i]);
    uint32_t number = tuples_intern(&index->keys, key);
    if (number < index->rows.count)
        return index->rows.items[number];
    if (row.kind == KIND_RATIO) {
        const struct ratio *ratio = &translation->member->ratios.items[theirs->cell];
        row.cell = (uint32_t)sum->ratios.count;
        PUSH(sum->ratios) = (struct ratio){translate_text(translation, ratio->numerator),
                                           translate_text(translation, ratio->denominator)};
    }
    process_add_row(sum, table, row, &key[2]);
    return PUSH(index->rows) = (uint32_t)table->row_count++;
}

uint32_t translate_row(struct translation *translation, const struct table *table, uint32_t row)
{
    if (row >= table->row_count || !row_exists(translation->member, table, &table->rows.items[row]))
        return NONE;
    const struct row *theirs = &table->rows.items[row];
    /* A ratio has no cell to be remembered by. */
    uint32_t *known = theirs->width ? &translation->rows.items[theirs->cell] : &(uint32_t){0};
    if (!*known)
        *known = 1 + find_row(translation, translate_table(translation, table), theirs);
    return *known - 1;
}

struct slice translate_slice(struct translation *translation, const struct table *table,
                             const struct slice *slice)
{
    struct slice copy = slice_allocate(slice->start, slice->end, slice->count);
    copy.count = 0;
    for (size_t i = 0; i < slice->count; i++) {
        uint32_t row = translate_row(translation, table, slice->rows[i]);
        if (row == NONE)
            continue;
        copy.rows[copy.count] = row;
        copy.total += copy.growths[copy.count++] = slice->growths[i];
    }
    return copy;
}

size_t translate_rule(struct translation *translation, size_t rule)
{
    const struct rule *theirs = &translation->member->findings.rules.items[rule];
    rule_list *rules = &translation->sum->findings.rules;
    for (size_t i = 0; i < rules->count; i++)
        if (strcmp(rules->items[i].id, theirs->id) == 0)
            return i;
    return rules_add(rules, theirs);
}

bool translate_finding(struct translation *translation, const struct finding *finding,
                       struct finding *copy)
{
    const struct table *table = translation->member->tables.items[finding->table];
    *copy = *finding;
    if ((copy->rule = translate_rule(translation, finding->rule)) == SIZE_MAX)
        return false;
    copy->table = translate_table(translation, table)->index;
    copy->row = translate_row(translation, table, finding->row);
    copy->file = process_keep_text(translation->sum, finding->file);
    copy->function = process_keep_text(translation->sum, finding->function);
    copy->place = finding->place ? xstrdup(finding->place) : NULL;
    copy->advice = finding->advice ? xstrdup(finding->advice) : NULL;
    copy->message = xstrdup(finding_text(finding));
    copy->share = NAN;
    copy->worst_message = NULL;
    return true;
}

void translate_explanations(struct translation *translation)
{
    for (size_t i = 0; i < translation->member->remarks.explanations.count; i++) {
        struct explanation copy = translation->member->remarks.explanations.items[i];
        copy.table = translate_text(translation, copy.table);
        copy.label = translate_text(translation, copy.label);
        if (map_get(&translation->sum->remarks.explained, copy.table, copy.label) != NONE)
            continue;
        copy.help = copy.help ? xstrdup(copy.help) : NULL;
        remarks_explain(&translation->sum->remarks, copy);
    }
}

/* The member's lists may have been only partly there at an earlier update. */
static void extend_code(struct translation *translation, struct compiled_code *ours,
                        const struct compiled_code *theirs)
{
    struct process *sum = translation->sum;
    for (size_t i = ours->instructions.count; i < theirs->instructions.count; i++) {
        struct instruction copy = theirs->instructions.items[i];
        const char **texts[] = {&copy.bytes, &copy.text, &copy.destination_name, &copy.title};
        for (size_t j = 0; j < COUNT_OF(texts); j++)
            *texts[j] = process_keep_text(sum, *texts[j]);
        copy.stack = translate_stack(translation, copy.stack);
        PUSH(ours->instructions) = copy;
    }
    for (size_t i = ours->bytecodes.count; i < theirs->bytecodes.count; i++) {
        struct bytecode copy = theirs->bytecodes.items[i];
        copy.function = translate_function(translation, copy.function);
        copy.text = process_keep_text(sum, copy.text);
        PUSH(ours->bytecodes) = copy;
    }
    for (size_t i = ours->exits.count; i < theirs->exits.count; i++) {
        struct code_exit copy = theirs->exits.items[i];
        copy.function = translate_function(translation, copy.function);
        copy.opcode = process_keep_text(sum, copy.opcode);
        copy.reason = process_keep_text(sum, copy.reason);
        PUSH(ours->exits) = copy;
    }
}

void translate_code(struct translation *translation)
{
    enum { MOST_PIECES = 2000 }; /* since every worker that comes and goes may compile its own */
    struct process *sum = translation->sum;
    for (size_t i = 0; i < translation->member->code.pieces.count; i++) {
        const struct compiled_code *theirs = &translation->member->code.pieces.items[i];
        uint32_t id = translate_text(translation, theirs->id);
        struct compiled_code *ours = code_store_find(&sum->code, id);
        if (!ours && sum->code.pieces.count < MOST_PIECES)
            ours = code_store_add(&sum->code,
                                  (struct compiled_code){
                                      .id = id,
                                      .function = translate_function(translation, theirs->function),
                                      .tier = process_keep_text(sum, theirs->tier),
                                      .version = process_keep_text(sum, theirs->version),
                                      .is_cut = theirs->is_cut});
        if (ours)
            extend_code(translation, ours, theirs);
    }
}

void process_take_identity(struct process *sum, const struct process *first)
{
    sum->pid = first->pid;
    sum->parent = first->parent;
    sum->vm = process_keep_text(sum, first->vm);
    sum->command = process_keep_text(sum, first->command);
    sum->jit_options = process_keep_text(sum, first->jit_options);
    sum->started = first->started;
    sum->wall = first->wall;
    sum->state = first->state;
}

void table_add_flags(struct table *sum, const struct table *member)
{
    for (size_t i = 0; i < COLUMN_LIMIT; i++)
        sum->is_value_absent[i] &= member->is_value_absent[i];
    sum->is_complete |= member->is_complete;
    sum->overflowed |= member->overflowed;
    sum->is_lower_bound |= member->is_lower_bound;
    sum->counts_from_attaching |= member->counts_from_attaching;
    sum->first_time =
        sum->first_time ? smaller(sum->first_time, member->first_time) : member->first_time;
}

void translation_free(struct translation *translation)
{
    const dictionary *all[] = {&translation->texts, &translation->frames, &translation->stacks,
                               &translation->tables, &translation->rows};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        free(all[i]->items);
}

void row_index_free(struct row_index *index)
{
    tuples_free(&index->keys);
    free(index->rows.items);
}
