/* The two sides of a comparison. */
#ifndef TUI_SIDE_H
#define TUI_SIDE_H

enum side { BEFORE, AFTER, SIDES };

#endif
