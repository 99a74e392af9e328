/* What the numbers mean, and when they mean trouble. */
#ifndef JITTOP_JAVASCRIPTCORE_EXPLAIN_H
#define JITTOP_JAVASCRIPTCORE_EXPLAIN_H

void explain_sizes(void);
void explain_exits(void);

#endif
