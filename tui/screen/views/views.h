/* The views, one file each. */
#ifndef TUI_VIEWS_H
#define TUI_VIEWS_H

#include "tui/screen/state.h"

void overview_draw(struct dashboard *dashboard, struct area area);

/* Code, Exits, Opcodes and Counters. */
void table_draw(struct dashboard *dashboard, struct area area);

/* Every other table, one at a time. */
void others_draw(struct dashboard *dashboard, struct area area);
void others_step(struct dashboard *dashboard, int direction);

/* What Enter opens from any table, and the opening. */
void drill_draw(struct dashboard *dashboard, struct area area);
void drill_enter(struct dashboard *dashboard);

void findings_draw(struct dashboard *dashboard, struct area area);
void findings_enter(struct dashboard *dashboard);

void processes_draw(struct dashboard *dashboard, struct area area);
void processes_enter(struct dashboard *dashboard);

void output_draw(struct dashboard *dashboard, struct area area);
void help_draw(struct dashboard *dashboard, struct area area);

#endif
