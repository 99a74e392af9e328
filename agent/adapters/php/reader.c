/* Reads PHP 8.2 to 8.5 from outside, with either of OPcache's JITs or none. */
#include "agent/probe/reader.h"

#include "agent/adapters/php/causes.h"
#include "agent/adapters/php/listing.h"
#include "agent/adapters/php/tables.h"
#include "agent/adapters/php/walk.h"
#include "agent/probe/kit/wait.h"

#include <stdio.h>
#include <stdlib.h>

static const struct state_pattern symbol_states[] = {
    {"zend_gc_collect_cycles", CPU_GC},   {"compile_file", CPU_COMPILER},
    {"compile_string", CPU_COMPILER},     {"zend_optimize_script", CPU_COMPILER},
    {"zend_jit_script", CPU_COMPILER},    {"zend_jit_op_array", CPU_COMPILER},
    {"zend_jit_compile_*", CPU_COMPILER}, {0}};

static const struct wait_pattern wait_patterns[] = {
    {"exec|shell_exec|system|passthru|proc_close|pclose|pcntl_wait*", WAIT_CHILD, NULL},
    {"flock|sem_acquire|session_start", WAIT_LOCK, NULL},
    {"stream_select|socket_select|stream_socket_accept|socket_accept|pcntl_sig*wait*", WAIT_IDLE,
     NULL},
    {0}};

static bool recognise(struct target *target)
{
    return php_module(target) != NULL;
}

static void *open_php(struct target *target, const struct watch_status *status)
{
    struct php *php = xcalloc(1, sizeof *php);
    (void)status;
    php_layout_open(&php->layout, target);
    php_functions_open(&php->functions, &php->layout);
    php->jit.layout = &php->layout;
    php_codes_open(&php->codes, &php->jit);
    php_open_causes(php);
    php_open_tables(php);
    return php;
}

static void close_php(void *state)
{
    struct php *php = state;
    php_functions_close(&php->functions);
    php_jit_close(&php->jit);
    free(php);
}

static const char *title(void *state)
{
    struct php *php = state;
    snprintf(php->title, sizeof php->title, "PHP %s", php->layout.version);
    return *php->layout.version ? php->title : NULL;
}

static void poll_php(void *state)
{
    struct php *php = state;
    php_layout_complete(&php->layout);
    opcache_poll(&php->layout.opcache);
    php_jit_poll(&php->jit);
}

static void refresh(void *state)
{
    struct php *php = state;
    char note[TEXT_LIMIT] = "";
    php_jit_read_mode(&php->jit);
    if (*php->layout.version && !php->layout.release)
        snprintf(note, sizeof note,
                 "jittop reads PHP 8.2 to 8.5, so the functions of PHP %s have no names.",
                 php->layout.version);
    jittop_note(NULL, *note ? note : NULL);
    if (php_why_off(php))
        snprintf(note, sizeof note, "There is no machine code, since %s.", php_why_off(php));
    else if (php->sharer)
        snprintf(note, sizeof note,
                 "Workers share their code, which is counted once, in process %d.", php->sharer);
    jittop_note("code", *note ? note : NULL);
    php_refresh_tables(php);
}

const struct vm_reader php_reader = {.name = "PHP",
                                     .jit_options = "-dopcache.*|opcache.*=*",
                                     .stack_size = 16384,
                                     .symbol_states = symbol_states,
                                     .recognise = recognise,
                                     .open = open_php,
                                     .close = close_php,
                                     .title = title,
                                     .poll = poll_php,
                                     .refresh = refresh,
                                     .capture = php_capture,
                                     .walk = php_walk,
                                     .classify = php_classify,
                                     .explain = php_explain,
                                     .wait_patterns = wait_patterns,
                                     .list_code = php_list_code,
                                     .name_code = php_name_code};
