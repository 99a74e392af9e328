/* Reads the values of options as people type them. Each says what is wrong, and then returns false.
 */
#ifndef TUI_VALUES_H
#define TUI_VALUES_H

#include <stdbool.h>
#include <stdint.h>

/* Reads "250ms", "0.5", "2 s", "1m30s" or "1:30", from 10 ms to `longest`, as nanoseconds. */
bool parse_time(const char *option, const char *text, uint64_t longest, uint64_t *time);

/* The same from 0. */
bool parse_moment(const char *option, const char *text, uint64_t longest, uint64_t *time);

bool parse_percent(const char *option, const char *text, double *percent);
bool parse_frequency(const char *option, const char *text, unsigned *hz);

#endif
