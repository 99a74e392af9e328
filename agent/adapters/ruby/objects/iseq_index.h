/* Finds the iseq that a program counter lies in.
 *
 * Bytecode does not point back to its iseq, and the frame that did is gone by the time a sample is
 * read. So the index learns iseqs from the frames that are there now, and from Ruby's heap. It only
 * suggests: each answer is read from the target again, so freed code never lends its name. */
#ifndef RUBY_ISEQ_INDEX_H
#define RUBY_ISEQ_INDEX_H

#include "iseq.h"

struct iseq_index {
    struct address_map by_code; /* from the start of the bytecode to the iseq's address */
    ARRAY(uint64_t) starts;     /* the keys of `by_code`, in order */
    size_t sorted_count;

    uint64_t any_object; /* the variable that holds an object of an iseq's size */
    uint64_t first_page, next_page;
    int64_t credit; /* nanoseconds that may be spent on the heap */
    uint64_t credited_at;
    bool has_searched;
};

void ruby_index_open(struct iseq_index *index, const struct ruby *ruby);
void ruby_index_close(struct iseq_index *index);

/* `pc` may also be just past the last instruction. `frame` is where the sample's frame was. */
bool ruby_index_find(struct iseq_index *index, const struct ruby *ruby, uint64_t pc, uint64_t frame,
                     struct iseq *iseq);

#endif
