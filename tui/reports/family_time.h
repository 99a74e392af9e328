/* The CPU time that the streams of a session account for. */
#ifndef TUI_FAMILY_TIME_H
#define TUI_FAMILY_TIME_H

#include "tui/model/sessions/session.h"

/* In nanoseconds, over the span that was watched. */
double session_cpu_time(const struct session *session);

#endif
