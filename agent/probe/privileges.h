/* The probe parses what the target controls, so it should be able to do no more than the target. */
#ifndef PROBE_PRIVILEGES_H
#define PROBE_PRIVILEGES_H

#include <stdbool.h>

/* Says whether the probe is root, and would lose its right to sample by a drop. */
bool privileges_exceed(int process_folder);

/* If the probe is root, it becomes the target's user for good, with the target's groups. If that
 * user is root too, it keeps only the target's capabilities. Returns false if that failed. */
bool privileges_drop(int process_folder);

#endif
