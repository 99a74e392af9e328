/* Gives tables/memory.h the memory, the mappings and the symbols of this very process. */
#ifndef RUBY_OWN_MEMORY_H
#define RUBY_OWN_MEMORY_H

#include "../tables/memory.h"

/* Looks for YJIT's counters in the symbols of the file that Ruby was loaded from. */
void own_memory_find_counters(struct jit_memory *memory);

/* Sets all keys that memory tells, in a sample that has begun. It needs no lock of Ruby's. */
void own_memory_read(struct jit_memory *memory, struct statistics *statistics);

#endif
