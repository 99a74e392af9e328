/* The private methods that jittop/setup.rb calls, and the hooks on Ruby and on the process. */
#include "sampler.h"

#include <string.h>
#include <unistd.h>

/* Ruby's hooks carry no data of ours, and a process has one Ruby. */
static struct sampler sampler;

/* Also keeps it from being moved. */
static VALUE keep_forever(VALUE object)
{
    rb_gc_register_mark_object(object);
    return object;
}

static ruby_primitive primitive_at(VALUE address)
{
    return (ruby_primitive)(uintptr_t)rb_num2ll(address);
}

static VALUE add_jit(VALUE self, VALUE name, VALUE module, VALUE stats, VALUE shape_count,
                     VALUE locations)
{
    struct inspector *inspector = &sampler.inspector;
    inspector->sources[inspector->source_count++] = (struct source){
        .jit = strcmp(rb_string_value_cstr(&name), ruby_zjit.name) == 0 ? &ruby_zjit : &ruby_yjit,
        .module = keep_forever(module),
        .stats = primitive_at(stats),
        .shape_count = primitive_at(shape_count),
        .locations = primitive_at(locations),
    };
    return self;
}

static void before_fork(void)
{
    sampler_before_fork(&sampler);
}

static void in_child(void)
{
    sampler_in_child(&sampler);
}

/* Ruby skips finalizers if it exits from within one. */
static void at_vm_exit(void *vm)
{
    (void)vm;
    sampler_halt(&sampler);
}

static VALUE start(VALUE self, VALUE version, VALUE opcodes, VALUE canary, VALUE turned_on)
{
    struct inspector *inspector = &sampler.inspector;
    inspector->nil = rb_ary_entry(rb_ary_new(), 0);
    inspector->opcodes = keep_forever(opcodes);
    if (rb_iseqw_to_iseq)
        inspector->canary = (const char *)keep_forever((VALUE)rb_iseqw_to_iseq(canary));
    inspector->turned_on = turned_on != RUBY_FALSE && turned_on != inspector->nil;

    if (!getcwd(inspector->folder, sizeof inspector->folder))
        inspector->folder[0] = '\0';

    ruby_vm_at_exit(at_vm_exit);
    sampler_start(&sampler, rb_string_value_cstr(&version));
    pthread_atfork(before_fork, NULL, in_child);
    return self;
}

static VALUE finish(VALUE self, VALUE object_id)
{
    (void)object_id;
    sampler_finish(&sampler);
    return self;
}

static VALUE look(VALUE self)
{
    sampler_look(&sampler);
    return self;
}

static VALUE reset_stats(int count, const VALUE *arguments, VALUE self)
{
    sampler_look(&sampler);
    VALUE result = rb_call_super(count, arguments);
    if (sampler.inspector.active && sampler.inspector.active->module == self)
        sampler_after_reset(&sampler);
    return result;
}

__attribute__((visibility("default"))) void Init_jittop_ruby(void)
{
    rb_ext_ractor_safe(true);
    VALUE jittop = rb_define_module("Jittop");
    VALUE singleton = rb_singleton_class(jittop);
    rb_define_private_method(singleton, "add_jit", (ruby_method)add_jit, 5);
    rb_define_private_method(singleton, "start", (ruby_method)start, 4);
    rb_define_private_method(singleton, "look", (ruby_method)look, 0);
    rb_define_private_method(singleton, "finish", (ruby_method)finish, 1);
    rb_define_method(rb_define_module_under(jittop, "CountThroughReset"), "reset_stats!",
                     (ruby_method)reset_stats, -1);
}
