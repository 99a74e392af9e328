/* The ways in which JavaScriptCore is known to be slow. */
#ifndef JITTOP_JAVASCRIPTCORE_RULES_H
#define JITTOP_JAVASCRIPTCORE_RULES_H

void jsc_declare_rules(void);

#endif
