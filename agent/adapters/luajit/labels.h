/* Builds the text of rows. Aborts and new exits are frequent, so this avoids printf. */
#ifndef JITTOP_LUAJIT_LABELS_H
#define JITTOP_LUAJIT_LABELS_H

#include "vm.h"

/* Longer than the agent's own limit, which cuts at a character boundary and marks the cut. */
enum { LABEL_SIZE = 1100 };

typedef struct label {
    size_t length;
    char text[LABEL_SIZE];
} label;

/* Empties the label and gives it back. */
label *label_clear(label *self);

/* These append, and give the whole text. */
const char *label_add(label *self, const char *text);
const char *label_add_line(label *self, place where);     /* "pl/utils.lua:120" */
const char *label_add_function(label *self, place where); /* the same for its first line */

/* `reason` and `detail` are the stack indexes of an "abort" event's last two arguments. */
const char *label_add_abort(label *self, const vm *machine, lua_State *lua, int reason, int detail);

#endif
