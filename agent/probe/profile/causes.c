#include "agent/probe/profile/causes.h"

#include "agent/registry/registry.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { MOST_SENTENCES = 6, MOST_PLACES = 3000, MOST_ROWS = 3000 };

/* A place is explained at its fourth sample, at four times as many, and so on, until the gaps are
 * at their longest. So is a cause as a whole, since it may be spread thinly over many places. */
enum { FIRST_EXPLAINED = 4, LONGEST_GAP = 1024 };

struct schedule {
    uint64_t samples, next;
};

struct place {
    struct schedule schedule;
    uint64_t *sentences[MOST_SENTENCES];
};

struct evidence {
    struct causes *causes;
    const char *labels[COLUMN_LIMIT];
    uint64_t key;
    struct place *place;
    size_t count;
};

struct causes causes_open(void)
{
    return (struct causes){ADDRESS_MAP(struct schedule), ADDRESS_MAP(struct place),
                           ADDRESS_MAP(uint64_t *)};
}

void causes_close(struct causes *causes)
{
    address_map_clear(&causes->declared);
    address_map_clear(&causes->places);
    address_map_clear(&causes->rows);
}

static void declare(const struct cause *cause)
{
    char selector[TEXT_LIMIT];
    snprintf(selector, sizeof selector, "cause=%s", cause->id);
    jittop_add_rule(&(jittop_rule){.id = cause->id,
                                   .table = builtin_shapes[TABLE_CPU].name,
                                   .where = selector,
                                   .measure = JITTOP_SHARE,
                                   .flags = JITTOP_TOTAL,
                                   .limit = cause->limit > 0 ? cause->limit : USUAL_LIMIT,
                                   .warm_up = cause->warm_up,
                                   .blame = cause->blame,
                                   .message = cause->message,
                                   .advice = cause->advice});
}

static void take_back_sentences(struct place *place)
{
    for (size_t i = 0; i < MOST_SENTENCES && place->sentences[i]; i++) {
        jittop_set(place->sentences[i], 0);
        place->sentences[i] = NULL;
    }
}

/* One sample may show nothing of what another did, so old sentences stand until there is a new one.
 */
void evidence_add(struct evidence *evidence, const char *format, ...)
{
    char text[TEXT_LIMIT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    struct address_map *rows = &evidence->causes->rows;
    uint64_t key = hash_text(evidence->key, text);
    if (evidence->count == MOST_SENTENCES ||
        (rows->count >= MOST_ROWS && !address_map_find(rows, key)))
        return;
    if (!evidence->count)
        take_back_sentences(evidence->place);
    uint64_t **cell = address_map_add(rows, key);
    evidence->labels[EVIDENCE_TEXT] = text;
    *cell = shaped_cell(&profile_shapes[PROFILE_EVIDENCE], 0, evidence->labels);
    evidence->labels[EVIDENCE_TEXT] = NULL;
    jittop_set(evidence->place->sentences[evidence->count++] = *cell, 1);
}

static bool has_evidence(void *data, uint64_t key, void *value)
{
    (void)data, (void)key;
    return ((const struct place *)value)->sentences[0] != NULL;
}

static bool is_due(struct schedule *schedule)
{
    if (++schedule->samples < larger(schedule->next, FIRST_EXPLAINED))
        return false;
    schedule->next = schedule->samples + smaller(3 * schedule->samples, LONGEST_GAP);
    return true;
}

/* Counts a sample at a place, and gives the place if it is time to explain it anew. */
static struct place *place_if_due(struct causes *causes, uint64_t key, bool is_cause_due)
{
    if (causes->places.count >= MOST_PLACES + MOST_ROWS)
        address_map_filter(&causes->places, has_evidence, NULL);
    struct place *place = address_map_add(&causes->places, key);
    return is_due(&place->schedule) || is_cause_due ? place : NULL;
}

const char *causes_classify(struct causes *causes, const struct vm_reader *reader, void *state,
                            const struct sample *sample, const struct stack *stack)
{
    const struct cause *cause = reader->classify ? reader->classify(state, sample, stack) : NULL;
    if (!cause)
        return NULL;
    uint64_t key = hash_text(0, cause->id);
    struct schedule *whole = address_map_add(&causes->declared, key);
    if (!whole->samples)
        declare(cause);
    bool is_cause_due = is_due(whole);

    const struct stack_frame *frame = stack_place(stack);
    if (frame)
        key = hash_number(hash_number(key, frame->function->hash), frame->line);
    struct evidence evidence = {
        .causes = causes, .labels = {[EVIDENCE_CAUSE] = cause->id}, .key = key};
    if (!reader->explain || !(evidence.place = place_if_due(causes, key, is_cause_due)))
        return cause->id;
    char line[12];
    if (frame) {
        snprintf(line, sizeof line, "%" PRIu32, frame->line);
        evidence.labels[EVIDENCE_FUNCTION] = frame->function->name;
        evidence.labels[EVIDENCE_FILE] = frame->function->file;
        evidence.labels[EVIDENCE_LINE] = frame->line ? line : NULL;
    }
    reader->explain(state, sample, stack, cause, &evidence);
    return cause->id;
}
