/* Says what a finding rests on. */
#ifndef RUBY_EVIDENCE_H
#define RUBY_EVIDENCE_H

#include "causes.h"

/* Ruby keeps only the last class that a call has seen, so the samples collect the others. */
struct witness {
    struct causes *causes;
    struct cache *sightings; /* by iseq and line */
    char setter[TEXT_LIMIT]; /* the last line that was seen to set a constant, or "" */
};

void ruby_witness_open(struct witness *witness, struct causes *causes);

/* Both are about the sample that was last walked. The first gets every one that has a cause. */
void ruby_witness(struct witness *witness, const struct stack *stack, enum ruby_cause cause);
void ruby_explain(struct witness *witness, const struct sample *sample, const struct stack *stack,
                  enum ruby_cause cause, struct evidence *evidence);

#endif
