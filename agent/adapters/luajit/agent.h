/* Keeps an agent running in this process, and in the children that it forks. */
#ifndef JITTOP_LUAJIT_AGENT_H
#define JITTOP_LUAJIT_AGENT_H

/* `version` is jit.version_num. Returns 0 or a negative errno. */
int agent_start(int version);

/* Starts the agent of a forked child, once. It is cheap enough for every event. */
void agent_follow_fork(void);

#endif
