/* The public calls that explain the numbers: each makes a declaration. */
#include "agent/registry/registry.h"

#include <errno.h>
#include <jittop.h>

static struct declaration begin(const char *type, const char *key, const char *subject,
                                const char *name)
{
    struct declaration draft = {0};
    frame_begin(&draft.frame, type);
    put_text(&draft.frame, key, subject);
    put_text(&draft.frame, "name", name);
    draft.subject_end = draft.frame.size;
    return draft;
}

static int declare(struct declaration *draft, bool is_rule)
{
    frame_end(&draft->frame);
    struct registry *registry = registry_lock();
    int result =
        draft->frame.failed ? -ENOMEM : declarations_store(&registry->declarations, draft, is_rule);
    registry_unlock(registry);
    buffer_free(&draft->frame);
    return result;
}

void jittop_describe(const char *table, const char *name, jittop_unit unit, const char *help)
{
    if (!table)
        return;
    struct declaration draft = begin("describe", "table", table, name);
    put_text(&draft.frame, "unit", (unsigned)unit < UNITS ? unit_names[unit] : NULL);
    put_text(&draft.frame, "help", help);
    declare(&draft, false);
}

void jittop_ratio(const char *name, const char *numerator, const char *denominator)
{
    if (!name || !numerator || !denominator)
        return;
    struct declaration draft = begin("ratio", NULL, NULL, name);
    put_text(&draft.frame, "numerator", numerator);
    put_text(&draft.frame, "denominator", denominator);
    declare(&draft, false);
}

void jittop_note(const char *table, const char *text)
{
    struct declaration draft = begin("note", "table", table, NULL);
    put_text(&draft.frame, "text", text);
    declare(&draft, false);
}

void jittop_note_distortion(const char *text)
{
    declare_text("distortion", "text", text);
}

void jittop_complete(const char *name, uint64_t taken)
{
    if (!name)
        return;
    struct declaration draft = begin("complete", "table", name, NULL);
    declare(&draft, false);
    struct registry *registry = registry_lock();
    struct table *table = rows_find_table(&registry->rows, name);
    if (table)
        table->taken = taken;
    registry_unlock(registry);
}

void jittop_lower_bound(const char *table)
{
    if (!table)
        return;
    struct declaration draft = begin("lower_bound", "table", table, NULL);
    declare(&draft, false);
}

void declare_text(const char *type, const char *key, const char *text)
{
    struct declaration draft = begin(type, NULL, NULL, NULL);
    put_text(&draft.frame, key, text);
    declare(&draft, false);
}

void send_frame(struct buffer *frame)
{
    frame_end(frame);
    struct registry *registry = registry_lock();
    registry->outbox.failed |= frame->failed;
    buffer_append(&registry->outbox, frame->data, frame->size);
    registry_unlock(registry);
    buffer_free(frame);
}

/* The selectors share one field, since a frame holds fewer than 16. */
static void put_selectors(struct buffer *frame, const jittop_rule *rule)
{
    const char *const texts[][2] = {{"where", rule->where},
                                    {"by", rule->by},
                                    {"cost", rule->cost},
                                    {"blame", rule->blame},
                                    {"hides", rule->hides}};
    put_key(frame, "select");
    pack_map(frame, COUNT_OF(texts));
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        pack_text(frame, texts[i][0]);
        pack_text(frame, texts[i][1]);
    }
}

int jittop_add_rule_sized(const jittop_rule *given, size_t size)
{
    jittop_rule rule;
    copy_sized(&rule, sizeof rule, given, size);
    if (!rule.id || !rule.table || !rule.message || rule.measure >= MEASURES)
        return -EINVAL;
    struct declaration draft = begin("rule", "id", rule.id, NULL);
    struct buffer *frame = &draft.frame;
    put_text(frame, "table", rule.table);
    put_text(frame, "row", rule.row);
    put_text(frame, "message", rule.message);
    put_text(frame, "advice", rule.advice);
    put_text(frame, "measure", measure_names[rule.measure]);
    put_real(frame, "limit", rule.limit);
    put_real(frame, "window", rule.window);
    put_real(frame, "warm_up", rule.warm_up);
    put_real(frame, "min_denominator", rule.min_denominator);
    put_flag(frame, "below", rule.flags & JITTOP_BELOW);
    put_flag(frame, "total", rule.flags & JITTOP_TOTAL);
    put_real(frame, "min_share", rule.min_share);
    put_selectors(frame, &rule);
    return declare(&draft, true);
}
