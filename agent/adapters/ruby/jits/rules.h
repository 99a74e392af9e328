/* The rules that hold for any Ruby, and the words that they share with the reader. */
#ifndef RUBY_RULES_H
#define RUBY_RULES_H

#define SLOW_PATHS "slow paths"

/* These are the reasons in that table. The first ones say why code is interpreted. */
#define SLOW_NO_JIT "no JIT"
#define SLOW_JIT_OFF "JIT off"
#define SLOW_FEW_CALLS "few calls"
#define SLOW_THRESHOLD "high threshold"
#define SLOW_REFUSED "not compiled"
#define SLOW_OPCODE "uncompilable opcode"
#define SLOW_STALE "changed constant"
#define SLOW_EXIT "side exit"
#define SLOW_CONSTANTS "setting constants"
#define SLOW_DEFINITIONS "defining methods"
#define SLOW_OPEN_STRUCT "OpenStruct"
#define SLOW_EXCEPTIONS "exceptions"
#define SLOW_EVAL "eval"
#define SLOW_REGEXPS "building regexps"
#define SLOW_CALLS "generic calls"
#define SLOW_VARIABLES "generic variables"
#define SLOW_COLLECTING "collecting"
#define SLOW_NONE "none known"

/* These are the functions of Ruby's that show a reason, as in a selector. In a Ruby without
 * symbols, only those that are exported have their names, and C methods go by the method's. */
#define IN_CONSTANTS                                                                               \
    "rb_const_set|rb_const_remove|rb_mod_remove_const|rb_mod_const_set|"                           \
    "const_set|remove_const"
#define IN_DEFINITIONS                                                                             \
    "rb_add_method*|rb_method_entry_*|rb_mod_define_method|rb_obj_define_method|vm_define_method|" \
    "rb_singleton_class|rb_extend_object|rb_obj_extend|rb_include_module|rb_class_initialize|"     \
    "rb_remove_method*|rb_mod_remove_method|rb_alias|rb_struct_s_def|"                             \
    "define_method|define_singleton_method|extend"
#define IN_EXCEPTIONS                                                                              \
    "rb_f_raise|rb_raise|rb_exc_raise|rb_make_exception|rb_ec_backtrace_object|rb_longjmp*|"       \
    "raise|fail|setup_exception*|raise_method_missing"
#define IN_EVAL "rb_f_eval|eval|eval_make_iseq*|rb_iseq_new_eval|pm_iseq_new_eval"
#define IN_REGEXPS "rb_reg_new_*|rb_reg_init_str|rb_reg_initialize_m|onig_new|onig_compile*"
#define IN_GENERIC_CALLS                                                                           \
    "rb_vm_opt_send_without_block|rb_vm_send|rb_vm_sendforward|rb_vm_invokesuper|rb_vm_exec|"      \
    "callable_method_entry*|rb_callable_method_entry*|rb_id_table_lookup"
#define IN_VARIABLES                                                                               \
    "rb_ivar_get*|rb_ivar_set|rb_vm_[gs]etinstancevariable|rb_vm_set_ivar_id|rb_shape_*|"          \
    "rb_ivar_lookup|rb_attr_get"

/* The ids of the rules that say why code is interpreted, for the causes that explain them. */
#define INTERPRETING_RULES "long-call|not-compiled|side-exit|uncompilable|failing-guard|exit-storm"

#define IN_OWN_INTERPRETED_CODE "state=interpreted & file=/*|-e"
#define KEEP_SMALL "Mask or reduce it sooner, so that it stays under 2**62."

/* Declares the help for the table of slow paths too. */
void ruby_declare_rules(void);

#endif
