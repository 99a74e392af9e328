/* Finds the line of the application that called into a library.
 *
 * Ruby's frames are not in a sample, and are gone by the time that it is read. But code that takes
 * much time is soon at the same depth again, so this waits for that, and reads its callers then. */
#ifndef RUBY_CALLERS_H
#define RUBY_CALLERS_H

#include "iseq.h"

/* Tells whether a file comes with Ruby, so that the user cannot change it. */
bool ruby_is_library(const char *file);

/* Gives the context of the fiber whose frame is at `frame`, or 0. `known` is one to try first. */
uint64_t ruby_context_of(const struct ruby *ruby, const struct sample *sample,
                         const struct native_frame *native, uint64_t frame, uint64_t known);

/* Gives the line and names of the nearest caller that is no library, or 0. `context` may be 0. */
uint64_t ruby_application_caller(const struct ruby *ruby, uint64_t context, uint64_t frame,
                                 const struct iseq *callee, struct iseq_names *names);

#endif
