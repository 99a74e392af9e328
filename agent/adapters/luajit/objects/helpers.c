#include "helpers.h"

#include <stdlib.h>

#include "agent/adapters/common/declare.h"

static const struct helper helpers[HELPERS] = {
    {"lj_str_cmp", NULL, 0},
    {"lj_str_find", "string.find", 0},
    {"lj_str_new", NULL, OP_CAT},
    {"lj_strscan_num", "tonumber", 0},
    {"lj_strfmt_int", NULL, 0},
    {"lj_strfmt_num", NULL, 0},
    {"lj_strfmt_char", "string.char", 0},
    {"lj_strfmt_putint", NULL, OP_CAT},
    {"lj_strfmt_putnum", NULL, OP_CAT},
    {"lj_strfmt_putquoted", "string.format", 0},
    {"lj_strfmt_putfxint", "string.format", 0},
    {"lj_strfmt_putfnum_int", "string.format", 0},
    {"lj_strfmt_putfnum_uint", "string.format", 0},
    {"lj_strfmt_putfnum", NULL, 0},
    {"lj_strfmt_putfstr", "string.format", 0},
    {"lj_strfmt_putfchar", "string.format", 0},
    {"lj_buf_putmem", NULL, OP_CAT},
    {"lj_buf_putstr", NULL, OP_CAT},
    {"lj_buf_putchar", NULL, OP_CAT},
    {"lj_buf_putstr_reverse", "string.reverse", 0},
    {"lj_buf_putstr_lower", "string.lower", 0},
    {"lj_buf_putstr_upper", "string.upper", 0},
    {"lj_buf_putstr_rep", "string.rep", 0},
    {"lj_buf_puttab", "table.concat", 0},
    {"lj_bufx_set", NULL, 0},
    {"lj_bufx_more", NULL, 0},
    {"lj_serialize_put", "buffer.encode", 0},
    {"lj_serialize_get", "buffer.decode", 0},
    {"lj_serialize_encode", "buffer.encode", 0},
    {"lj_serialize_decode", "buffer.decode", 0},
    {"lj_buf_tostr", NULL, OP_CAT},
    {"lj_tab_new_ah", "table.new", 0},
    {"lj_tab_new1", NULL, OP_TNEW},
    {"lj_tab_dup", NULL, OP_TNEW},
    {"lj_tab_clear", "table.clear", 0},
    {"lj_tab_newkey", NULL, OP_TSETV},
    {"lj_tab_keyindex", NULL, 0},
    {"lj_vm_next", NULL, 0},
    {"lj_tab_len", NULL, OP_LEN},
    {"lj_tab_clone", "table.clone", 0},
    {"lj_tab_isarray", "table.isarray", 0},
    {"lj_tab_nkeys", "table.nkeys", 0},
    {"lj_tab_isempty", "table.isempty", 0},
    {"lj_tab_len_hint", NULL, OP_LEN},
    {"lj_gc_step_jit", NULL, 0},
    {"lj_gc_barrieruv", NULL, 0},
    {"lj_mem_newgco", NULL, 0},
    {"lj_prng_u64d", "math.random", 0},
    {"lj_vm_modi", NULL, 0},
};

struct entry {
    uint64_t function;
    uint8_t arguments, flags[7];
};

/* The interpreter calls some of them too, which proves that they have the expected places. */
static bool is_the_table(const struct interpreter *interpreter, const struct entry *entries)
{
    enum { DUPLICATE = 33, NEW_KEY = 35, LENGTH_OF = 38 };
    return entries[0].arguments == 2 && entries[1].arguments == 4 && entries[2].arguments == 3 &&
           luajit_handler_calls(interpreter, OP_TDUP, entries[DUPLICATE].function) &&
           luajit_handler_calls(interpreter, OP_TSETS, entries[NEW_KEY].function) &&
           luajit_handler_calls(interpreter, OP_LEN, entries[LENGTH_OF].function);
}

/* Of the two entries after lj_tab_len, the second takes one argument only in OpenResty. */
static void take_table(struct helpers *self, struct module *module, const struct entry *entry)
{
    enum { FIRST_ADDED = 39, ADDED = 4 };
    bool has_added = entry[FIRST_ADDED + 1].arguments == 1;
    for (size_t i = 0; i < HELPERS; i++, entry++) {
        i += i == FIRST_ADDED && !has_added ? ADDED : 0;
        if (!module_function_at(module, entry->function, &self->functions[i]) ||
            self->functions[i].start != entry->function)
            self->functions[i] = (struct span){0};
    }
}

static bool search(struct helpers *self, const struct interpreter *interpreter, const char *section)
{
    enum { LONGEST = 8 << 20 };
    struct span span = module_section(interpreter->module, section);
    span.start += -span.start % sizeof(uint64_t);
    size_t size = span.start < span.end ? smaller(span.end - span.start, LONGEST) : 0;
    char *bytes = xcalloc(size + 1, 1);
    size = target_read_fresh(interpreter->states->target, span.start, bytes, size);
    bool is_found = false;
    for (size_t at = 0; !is_found && at + HELPERS * sizeof(struct entry) <= size; at += 8) {
        const struct entry *entries = (const void *)(bytes + at);
        if ((is_found = is_the_table(interpreter, entries)))
            take_table(self, interpreter->module, entries);
    }
    free(bytes);
    return is_found;
}

void luajit_helpers_learn(struct helpers *self, const struct interpreter *interpreter)
{
    if (self->was_searched || !interpreter->is_known)
        return;
    self->was_searched = true;
    if (!search(self, interpreter, ".data.rel.ro"))
        search(self, interpreter, ".rodata");
}

const struct helper *luajit_helper_at(const struct helpers *self, uint64_t address)
{
    for (size_t i = 0; i < COUNT_OF(helpers); i++)
        if (span_has(self->functions[i], address))
            return &helpers[i];
    return NULL;
}
