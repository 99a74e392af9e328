/* Numbers as people read them. */
#ifndef TUI_QUANTITY_H
#define TUI_QUANTITY_H

#include "proto/protocol.h"

#include <stdbool.h>

/* Holds any counter, any gauge and any total of them. */
__extension__ typedef __int128 wide;

struct quantity {
    enum { QUANTITY_ABSENT, QUANTITY_WHOLE, QUANTITY_REAL, QUANTITY_RATE } form;
    enum unit unit;
    double real; /* unless it is whole; as a percentage, 0.5 is 50% */
    wide whole;
};

/* Returned by value, so that a call can be an argument of printf. */
struct short_text {
    char text[64];
};

static inline struct quantity quantity_whole(wide value, enum unit unit)
{
    return (struct quantity){.form = QUANTITY_WHOLE, .unit = unit, .whole = value};
}

/* Both give an absent quantity for a NaN or an infinity. */
struct quantity quantity_real(double value, enum unit unit);
struct quantity quantity_rate(double per_second, enum unit unit);

/* "18.78 MB", "175,629", "14.6k/s", "-" if absent. With `exact`, nothing whole is scaled. */
struct short_text format_quantity(struct quantity quantity, bool exact);

/* Writes all the digits, without separators or a unit. */
struct short_text format_digits(wide value);

/* "0:42", "1:05:09", "3d 04:10:00". */
struct short_text format_clock(uint64_t nanoseconds);

/* "250 ms", "12 s", "5 min". */
struct short_text format_duration(uint64_t nanoseconds);

static inline double seconds_of(uint64_t nanoseconds)
{
    return (double)nanoseconds / (double)SECOND;
}

/* `later - earlier`, but never below zero. */
static inline uint64_t time_between(uint64_t earlier, uint64_t later)
{
    return later > earlier ? later - earlier : 0;
}

#endif
