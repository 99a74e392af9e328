#include "library.h"

#include "places.h"

#include <dlfcn.h>
#include <link.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define FIELD(name) offsetof(struct library, name)

/* A mangled name spells out the parameters, so a function that changes them goes missing. */
static const struct symbol {
    enum feature feature;
    size_t field;
    const char *name;
    const char *mangled;
} symbols[] = {
    {FEATURE_VERSION, FIELD(major_version), "jsc_get_major_version", NULL},
    {FEATURE_VERSION, FIELD(minor_version), "jsc_get_minor_version", NULL},
    {FEATURE_VERSION, FIELD(micro_version), "jsc_get_micro_version", NULL},
    {FEATURE_STREAMS, FIELD(stream_create), "PrintStream", "_ZN3WTF11PrintStreamC2Ev"},
    {FEATURE_STREAMS, FIELD(stream_flush), "PrintStream::flush", "_ZN3WTF11PrintStream5flushEv"},
    {FEATURE_STREAMS, FIELD(stream_begin), "PrintStream::begin", "_ZN3WTF11PrintStream5beginEv"},
    {FEATURE_STREAMS, FIELD(stream_end), "PrintStream::end", "_ZN3WTF11PrintStream3endEv"},
    {FEATURE_SIZES, FIELD(dump_sizes), "LinkBuffer::dumpProfileStatistics",
     "_ZN3JSC10LinkBuffer21dumpProfileStatisticsESt8optionalIPN3WTF11PrintStreamEE"},
    {FEATURE_EXITS, FIELD(get_option), "jsc_options_get_boolean", NULL},
    {FEATURE_EXITS, FIELD(set_option), "jsc_options_set_boolean", NULL},
    {FEATURE_EXITS, FIELD(get_log), "WTF::dataFile", "_ZN3WTF8dataFileEv"},
    {FEATURE_EXITS, FIELD(set_log), "WTF::setDataFile",
     "_ZN3WTF11setDataFileEOSt10unique_ptrINS_11PrintStreamESt14default_deleteIS1_EE"},
    {FEATURE_OPCODES, FIELD(vm_for_frame), "VMInspector::vmForCallFrame",
     "_ZN3JSC11VMInspector14vmForCallFrameEPNS_9CallFrameE"},
    {FEATURE_OPCODES, FIELD(database_create), "Profiler::Database",
     "_ZN3JSC8Profiler8DatabaseC1ERNS_2VME"},
    {FEATURE_OPCODES, FIELD(database_log), "Profiler::Database::logEvent",
     "_ZN3JSC8Profiler8Database8logEventEPNS_9CodeBlockEPKcRKN3WTF7CStringE"},
    {FEATURE_OPCODES, FIELD(database_save), "Profiler::Database::save",
     "_ZNK3JSC8Profiler8Database4saveEPKc"},
    {FEATURE_OPCODES, FIELD(database_destroy), "Profiler::~Database",
     "_ZN3JSC8Profiler8DatabaseD1Ev"},
};
enum { SYMBOLS = sizeof symbols / sizeof *symbols };

static void find_stream_slots(struct library *library)
{
    struct stream plain[32] = {{0}}; /* It takes only the first word. */
    void (**slots)(void) = library->plain_stream.slots;
    library->stream_create(plain);
    if (!peek((uintptr_t)plain->table, slots, sizeof library->plain_stream) || plain[1].table ||
        slots[FLUSH_SLOT] != library->stream_flush)
        return;
    for (size_t i = FLUSH_SLOT + 1; i + 1 < STREAM_SLOTS && !library->begin_slot; i++)
        if (slots[i] == library->stream_begin && slots[i + 1] == library->stream_end)
            library->begin_slot = i;
}

struct stream_table library_stream_table(const struct library *library,
                                         const struct stream_methods *methods)
{
    struct stream_table table = library->plain_stream;
    table.slots[0] = table.slots[1] = (void (*)(void))stream_do_nothing;
    table.slots[PRINT_SLOT] = (void (*)(void))methods->print;
    table.slots[FLUSH_SLOT] = (void (*)(void))methods->flush;
    table.slots[library->begin_slot] = (void (*)(void))methods->begin;
    table.slots[library->begin_slot + 1] = (void (*)(void))methods->end;
    return table;
}

struct stream_methods library_stream_methods(const struct library *library,
                                             const struct stream *stream)
{
    void (*const *slots)(void) = stream->table->slots;
    struct stream_methods methods;
    methods.print = (__typeof__(methods.print))slots[PRINT_SLOT];
    methods.flush = (__typeof__(methods.flush))slots[FLUSH_SLOT];
    methods.begin = (__typeof__(methods.begin))slots[library->begin_slot];
    methods.end = (__typeof__(methods.end))slots[library->begin_slot + 1];
    return methods;
}

void library_open(struct library *library, void *initialize)
{
    Dl_info info;
    void *handle =
        dladdr(initialize, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;

    *library = (struct library){.initialize = initialize};
    for (const struct symbol *row = symbols; handle && row < symbols + SYMBOLS; row++) {
        void *address = dlsym(handle, row->mangled ? row->mangled : row->name);
        memcpy((char *)library + row->field, &address, sizeof address);
    }
    /* A program that refers to the library's variable may hold the copy of it that both use. */
    library->config = dlsym(RTLD_DEFAULT, "g_config");
    if (!library->config && handle)
        library->config = dlsym(handle, "g_config");
    if (!library_lacks(library, FEATURE_STREAMS))
        find_stream_slots(library);
}

const char *library_lacks(const struct library *library, enum feature feature)
{
    for (const struct symbol *row = symbols; row < symbols + SYMBOLS; row++) {
        void *address;
        memcpy(&address, (const char *)library + row->field, sizeof address);
        if (row->feature == feature && !address)
            return row->name;
    }
    return NULL;
}

/* ---- Reading loaded objects ---------------------------------------------------------------- */

static bool object_holds(const struct dl_phdr_info *object, const void *address)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

struct search {
    const struct library *library;
    const void *wanted;
};

static int find_address(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    const struct search *search = data;
    return object_holds(object, search->library->initialize) &&
           object_holds(object, search->wanted);
}

bool library_has_address(const struct library *library, const void *address)
{
    return dl_iterate_phdr(find_address, &(struct search){library, address});
}

static bool segments_have_text(const struct dl_phdr_info *object, Elf64_Word flags,
                               const char *text)
{
    for (size_t i = object->dlpi_phnum; i-- > 0;) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && segment->p_flags == flags &&
            memmem((const void *)(object->dlpi_addr + segment->p_vaddr), segment->p_filesz, text,
                   strlen(text) + 1))
            return true;
    }
    return false;
}

/* Some linkers put constants with the code, which is ten times as much to read. */
static int find_text(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    const struct search *search = data;
    return object_holds(object, search->library->initialize) &&
           (segments_have_text(object, PF_R, search->wanted) ||
            segments_have_text(object, PF_R | PF_X, search->wanted));
}

bool library_has_text(const struct library *library, const char *text)
{
    return dl_iterate_phdr(find_text, &(struct search){library, text});
}

static uintptr_t dynamic_value(const struct dl_phdr_info *object, Elf64_Sxword tag)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        const Elf64_Dyn *entry = (const void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == tag)
                return entry->d_un.d_val;
    }
    return 0;
}

/* Whether the dynamic linker has added the load address already depends on the platform. */
static const void *dynamic_address(const struct dl_phdr_info *object, Elf64_Sxword tag)
{
    uintptr_t value = dynamic_value(object, tag);
    return (const void *)(value && value < object->dlpi_addr ? value + object->dlpi_addr : value);
}

static bool relocations_name(const struct dl_phdr_info *object, Elf64_Sxword table,
                             Elf64_Sxword table_size, const char *name)
{
    const Elf64_Rela *relocations = dynamic_address(object, table);
    const Elf64_Sym *entries = dynamic_address(object, DT_SYMTAB);
    const char *names = dynamic_address(object, DT_STRTAB);
    if (!relocations || !entries || !names)
        return false;

    size_t nameless = table == DT_RELA ? dynamic_value(object, DT_RELACOUNT) : 0;
    size_t count = dynamic_value(object, table_size) / sizeof *relocations;
    for (size_t i = nameless; i < count; i++)
        if (!strcmp(names + entries[ELF64_R_SYM(relocations[i].r_info)].st_name, name))
            return true;
    return false;
}

static int find_import(struct dl_phdr_info *object, size_t size, void *name)
{
    (void)size;
    return relocations_name(object, DT_JMPREL, DT_PLTRELSZ, name) ||
           relocations_name(object, DT_RELA, DT_RELASZ, name);
}

bool symbol_is_imported(const char *name)
{
    return dl_iterate_phdr(find_import, (void *)name);
}
