/* Turns the breaches of a process's rules into findings, one for each cause. */
#ifndef TUI_DIAGNOSIS_H
#define TUI_DIAGNOSIS_H

#include "tui/model/process.h"

/* Judges every rule as of the process's last sample. */
void diagnose(struct process *process);

#endif
