/* The words that the rules on counters share with the causes. */
#ifndef RUBY_RULES_H
#define RUBY_RULES_H

/* These are the native functions that change a program, as in a selector. */
#define IN_CONSTANTS "rb_const_set|rb_const_remove|rb_mod_remove_const|rb_mod_const_set"
#define IN_DEFINITIONS                                                                             \
    "rb_add_method*|rb_method_entry_*|rb_mod_define_method|rb_obj_define_method|vm_define_method|" \
    "rb_singleton_class|rb_extend_object|rb_obj_extend|rb_include_module|rb_class_initialize|"     \
    "rb_remove_method*|rb_mod_remove_method|rb_alias|rb_struct_s_def"

/* These findings follow from a counter that tells of all code at once. */
#define INTERPRETING_RULES "long-call|not-compiled|side-exit|uncompilable|failing-guard|exit-storm"

#define IN_OWN_INTERPRETED_CODE "state=interpreted & file=/*|-e"
#define KEEP_SMALL "Mask or reduce it sooner, so that it stays under 2**62."
#define KEEP_IN_A_VARIABLE                                                                         \
    "Set each constant once, at boot. Keep a value that changes in a variable or an attribute."

/* Says what in the source makes an opcode that is never compiled, and the cure, or gives NULL. */
const char *ruby_opcode_help(const char *opcode);

#endif
