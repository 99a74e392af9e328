/* The rules that hold for any Ruby, with either JIT or none. */
#ifndef RUBY_RULES_H
#define RUBY_RULES_H

void ruby_declare_rules(void);

#endif
