/* The tables that need no sample: code sizes, executable memory, and compilers that are off. */
#ifndef JITTOP_JAVASCRIPTCORE_STATISTICS_H
#define JITTOP_JAVASCRIPTCORE_STATISTICS_H

#include "../vm.h"

/* This finds the options, as soon as they are final. */
void jsc_statistics_poll(struct jsc_vm *vm);
void jsc_statistics_refresh(struct jsc_vm *vm);

#endif
