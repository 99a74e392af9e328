/* All that portable code knows of the processor: PC, SP and FP index an array of REGISTERS, and
 * PAGE is the size of a page. Another register is named only here and in a VM's x86_64.h. */
#ifndef PROBE_ARCH_H
#define PROBE_ARCH_H

#include "agent/probe/arch/x86_64.h"

enum { ALL_REGISTERS = (1 << REGISTERS) - 1 };

#endif
