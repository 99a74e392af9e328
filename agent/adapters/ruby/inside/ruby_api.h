/* What the adapter takes from the Ruby that loads it.
 *
 * ruby.h is mostly inline code that knows one release's object layout; even nil has changed its
 * value. These are plain functions over opaque words, the same in every release, so one binary
 * serves them all. None of those used while sampling runs Ruby code or checks for interrupts. */
#ifndef RUBY_API_H
#define RUBY_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uintptr_t VALUE;
typedef uintptr_t ID;

extern const int ruby_api_version[3];
extern VALUE rb_cArray, rb_cHash, rb_cInteger, rb_cString, rb_cSymbol, rb_eEncodingError;

ID rb_intern(const char *name);
ID rb_sym2id(VALUE symbol);
VALUE rb_id2sym(ID id);
const char *rb_id2name(ID id);
long long rb_num2ll(VALUE number);
VALUE rb_ll2inum(long long number);
char *rb_string_value_cstr(volatile VALUE *string);
VALUE rb_obj_class(VALUE object);
VALUE rb_ary_new(void);
VALUE rb_ary_entry(VALUE array, long index);
VALUE rb_hash_new(void);
VALUE rb_hash_lookup2(VALUE hash, VALUE key, VALUE otherwise);
VALUE rb_hash_aset(VALUE hash, VALUE key, VALUE value);
void rb_hash_foreach(VALUE hash, int (*visit)(VALUE key, VALUE value, VALUE data), VALUE data);

VALUE rb_protect(VALUE (*body)(VALUE data), VALUE data, int *failed);
VALUE rb_errinfo(void);
void rb_set_errinfo(VALUE error);
void rb_gc_register_mark_object(VALUE object);

typedef void (*ruby_method)(void);
VALUE rb_define_module(const char *name);
VALUE rb_define_module_under(VALUE outer, const char *name);
VALUE rb_singleton_class(VALUE object);
void rb_define_method(VALUE module, const char *name, ruby_method function, int arity);
void rb_define_private_method(VALUE module, const char *name, ruby_method function, int arity);
VALUE rb_call_super(int count, const VALUE *arguments);
int rb_thread_alone(void);
void rb_ext_ractor_safe(bool safe);
void ruby_vm_at_exit(void (*hook)(void *vm));

/* A Ruby has the first two (since 3.3), the third, or all. The last is private. */
#define RUBY_OPTIONAL __attribute__((weak))
#define RUBY_NO_JOB ((unsigned)-1)
RUBY_OPTIONAL unsigned rb_postponed_job_preregister(unsigned flags, void (*)(void *), void *data);
RUBY_OPTIONAL void rb_postponed_job_trigger(unsigned job);
RUBY_OPTIONAL int rb_postponed_job_register_one(unsigned flags, void (*job)(void *), void *data);
RUBY_OPTIONAL const void *rb_iseqw_to_iseq(VALUE instruction_sequence);

/* The C function behind a built-in method. Those that we call ignore their first two arguments. */
typedef VALUE (*ruby_primitive)(void *context, VALUE self, VALUE argument);

#define RUBY_FALSE ((VALUE)0)
#define RUBY_CONTINUE 0 /* what a visitor of a hash returns */

/* 304 for Ruby 3.4. */
static inline int ruby_release(void)
{
    return ruby_api_version[0] * 100 + ruby_api_version[1];
}

static inline bool ruby_is(VALUE object, VALUE class)
{
    return rb_obj_class(object) == class;
}

/* The value under a symbol, or false. */
static inline VALUE ruby_field(VALUE hash, const char *name)
{
    return rb_hash_lookup2(hash, rb_id2sym(rb_intern(name)), RUBY_FALSE);
}

/* The Integer under a symbol, or 0. */
static inline int64_t ruby_number(VALUE hash, const char *name)
{
    VALUE value = ruby_field(hash, name);
    return ruby_is(value, rb_cInteger) ? rb_num2ll(value) : 0;
}

/* Keeps the collector from freeing, until here, an object whose memory is still being read. */
static inline void ruby_keep(VALUE object)
{
    __asm__ volatile("" : : "m"(object));
}

/* The text of a String that the caller keeps alive, or NULL for anything else. */
static inline const char *ruby_text(VALUE object)
{
    return ruby_is(object, rb_cString) ? rb_string_value_cstr(&object) : NULL;
}

#endif
