#include "stubs.h"

#include "agent/adapters/common/declare.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_STUBS = 2048, NAME_SIZE = 96 };

/* The interpreter rewrites bytecodes into quicker ones of its own. They are shown as what javac
 * wrote. A codelet that is not listed keeps its name. */
static const struct codelet_kind {
    const char *pattern, *name;
    enum codelet_role role;
} codelet_kinds[] = {
    {"*fast_*getfield", "getfield", CODELET_PLAIN},
    {"*fast_*putfield", "putfield", CODELET_PLAIN},
    {"*fast_a*_0", "aload_0", CODELET_PLAIN},
    {"fast_?access_0", "aload_0", CODELET_PLAIN},
    {"*fast_i*load*", "iload", CODELET_PLAIN},
    {"fast_*switch", "lookupswitch", CODELET_PLAIN},
    {"fast_aldc", "ldc", CODELET_PLAIN},
    {"fast_aldc_w", "ldc_w", CODELET_PLAIN},
    {"fast_invokevfinal", "invokevirtual", CODELET_PLAIN},
    {"invokehandle", "invokevirtual", CODELET_PLAIN},
    {"return_register_finalizer", "return", CODELET_LEAVES},
    {"*return", NULL, CODELET_LEAVES},
    {"*method entry point*", "method entry", CODELET_ENTERS},
    {"*return entry points", "after a call", CODELET_PLAIN},
    {"deoptimization entry points", "after a trap", CODELET_PLAIN},
    {"*exception*", "exception handling", CODELET_THROWS},
    {"monitorenter", NULL, CODELET_LOCKS},
    {"*", NULL, CODELET_PLAIN},
};

static void add_codelet(struct stubs *stubs, struct span code)
{
    const struct jvm *jvm = stubs->jvm;
    char name[NAME_SIZE];
    target_string(jvm->target, target_u64(jvm->target, code.start + jvm->at.codelet_name), name,
                  sizeof name);
    const struct codelet_kind *kind = codelet_kinds;
    while (kind < codelet_kinds + COUNT_OF(codelet_kinds) - 1 &&
           fnmatch(kind->pattern, name, 0) != 0)
        kind++;
    struct stub codelet = {.code = code, .role = kind->role};
    snprintf(codelet.name, sizeof codelet.name, "%.*s", STUB_NAME_SIZE - 1,
             kind->name ? kind->name : name);
    PUSH(stubs->codelets) = codelet;

    uint32_t bytecode = target_u32(jvm->target, code.start + jvm->at.codelet_bytecode);
    if (bytecode < COUNT_OF(stubs->opcodes))
        memcpy(stubs->opcodes[bytecode], codelet.name, sizeof codelet.name);
}

void hotspot_stubs_open(struct stubs *stubs, struct jvm *jvm)
{
    const struct layout *at = &jvm->at;
    *stubs = (struct stubs){
        .jvm = jvm, .routine_list = module_symbol(jvm->library, "_ZN12StubCodeDesc5_listE")};
    if (at->has[PART_CALLERS])
        stubs->entry_return = target_u64(jvm->target, at->entry_return);
    if (!at->has[PART_INTERPRETER])
        return;
    uint64_t queue = target_u64(jvm->target, at->interpreter),
             buffer = target_u64(jvm->target, queue + at->queue_buffer),
             address = buffer + target_u32(jvm->target, queue + at->queue_start),
             end = buffer + target_u32(jvm->target, queue + at->queue_end);
    while (address < end && stubs->codelets.count < MOST_STUBS) {
        uint64_t size = target_u32(jvm->target, address + at->codelet_size);
        if (size == 0 || size > end - address)
            break;
        add_codelet(stubs, (struct span){address, address + size});
        address += size;
    }
}

void hotspot_stubs_close(struct stubs *stubs)
{
    free(stubs->codelets.items);
    free(stubs->routines.items);
}

static int compare_with_stub(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct stub *stub = item;
    return (address >= stub->code.end) - (address < stub->code.start);
}

const struct stub *hotspot_codelet_at(const struct stubs *stubs, uint64_t address)
{
    if (!stubs->codelets.count || address < stubs->codelets.items[0].code.start ||
        address >= stubs->codelets.items[stubs->codelets.count - 1].code.end)
        return NULL;
    return bsearch(&address, stubs->codelets.items, stubs->codelets.count, sizeof(struct stub),
                   compare_with_stub);
}

/* The JVM puts each new routine at the head of its list, and some come late. */
static void read_routines(struct stubs *stubs, uint64_t newest)
{
    struct target *target = stubs->jvm->target;
    struct routine_fields routine;
    size_t span_offset = sizeof routine + (stubs->jvm->at.major == 8 ? 8 : 0);
    stubs->newest_routine = newest;
    stubs->routines.count = 0;
    for (uint64_t address = newest; stubs->routines.count < MOST_STUBS &&
                                    target_read(target, address, &routine, sizeof routine);
         address = routine.next) {
        struct stub *stub = &PUSH(stubs->routines);
        *stub = (struct stub){0};
        target_read(target, address + span_offset, &stub->code, sizeof stub->code);
        target_string(target, routine.name, stub->name, sizeof stub->name);
    }
}

const struct stub *hotspot_routine_at(struct stubs *stubs, uint64_t address)
{
    uint64_t newest = target_u64(stubs->jvm->target, stubs->routine_list);
    if (newest != stubs->newest_routine)
        read_routines(stubs, newest);
    for (size_t i = 0; i < stubs->routines.count; i++)
        if (span_has(stubs->routines.items[i].code, address) && stubs->routines.items[i].name[0])
            return &stubs->routines.items[i];
    return NULL;
}

/* ---- Names for people --------------------------------------------------------------------- */

/* The first row whose part is in a name counts, in any case. */
struct alias {
    const char *part, *name;
};

static const struct alias builtins[] = {
    {"unsafe_arraycopy", "Unsafe.copyMemory"},
    {"unsafe_setmemory", "Unsafe.setMemory"},
    {"arraycopy", "System.arraycopy"},
    {"_fill", "Arrays.fill"},
    {"vectorizedMismatch", "Arrays.mismatch"},
    {"sort", "Arrays.sort"},
    {"_partition", "Arrays.sort"},
    {"indexof", "String.indexOf"},
    {"md5_", "MessageDigest (MD5)"},
    {"sha1_", "MessageDigest (SHA-1)"},
    {"sha256_", "MessageDigest (SHA-256)"},
    {"sha512_", "MessageDigest (SHA-512)"},
    {"sha3_", "MessageDigest (SHA-3)"},
    {"aescrypt", "Cipher (AES)"},
    {"ghash", "Cipher (GCM)"},
    {"chacha20", "Cipher (ChaCha20)"},
    {"poly1305", "Cipher (Poly1305)"},
    {"CRC32C", "CRC32C.update"},
    {"CRC32", "CRC32.update"},
    {"Adler32", "Adler32.update"},
    {"implEncode", "Base64.Encoder.encode"},
    {"base64_encode", "Base64.Encoder.encode"},
    {"implDecode", "Base64.Decoder.decode"},
    {"base64_decode", "Base64.Decoder.decode"},
    {"montgomery", "BigInteger.modPow"},
    {"mulAdd", "BigInteger.modPow"},
    {"ToLen", "BigInteger.multiply"},
    {"bigIntegerLeftShift", "BigInteger.shiftLeft"},
    {"bigIntegerRightShift", "BigInteger.shiftRight"},
    {"libmExp", "Math.exp"},
    {"libmLog10", "Math.log10"},
    {"libmLog", "Math.log"},
    {"libmPow", "Math.pow"},
    {"libmSin", "Math.sin"},
    {"libmCos", "Math.cos"},
    {"libmTanh", "Math.tanh"},
    {"libmTan", "Math.tan"},
    {"libmCbrt", "Math.cbrt"},
    {"fmod", "% of doubles"},
};

static const struct alias native_builtins[] = {
    {"SharedRuntime::drem", "% of doubles"},
    {"SharedRuntime::frem", "% of floats"},
    {"os::javaTimeNanos", "System.nanoTime"},
    {"os::javaTimeMillis", "System.currentTimeMillis"},
};

static const struct alias helpers[] = {
    {"InterpreterRuntime::_new", SYMBOL_ALLOCATION},
    {"newarray", SYMBOL_ALLOCATION},
    {"InterpreterRuntime::monitor", SYMBOL_LOCKING},
    {"complete_monitor_", SYMBOL_LOCKING},
    {"exception", SYMBOL_EXCEPTION},
};

static const char *alias_of(const struct alias *aliases, size_t count, const char *name)
{
    for (size_t i = 0; name && i < count; i++)
        if (strcasestr(name, aliases[i].part))
            return aliases[i].name;
    return NULL;
}

const struct function *hotspot_builtin_named(struct store *store, const char *name, bool is_native)
{
    const char *alias = is_native ? alias_of(native_builtins, COUNT_OF(native_builtins), name)
                                  : alias_of(builtins, COUNT_OF(builtins), name);
    return alias ? store_function(store, (struct function){.name = alias, .is_builtin = true})
                 : NULL;
}

const char *hotspot_helper_symbol(const char *name)
{
    return name && strstr(name, "Runtime::") ? alias_of(helpers, COUNT_OF(helpers), name) : NULL;
}
