#include "layout.h"

#include "agent/adapters/common/declare.h"

/* clang-format off */
static const struct ruby_layout layouts[] = {
    /*   string frame lines entry  YJIT   ZJIT   page size start list  calls */
    {301, 0x10, 0x40, 0x78, 0x118, 0x130, 0,     1 << 14,  0x20, 0x30, 10},
    {302, 0x18, 0x40, 0x70, 0x120, 0x138, 0,     1 << 16,  0x20, 0x30, 30},
    {303, 0x18, 0x38, 0x70, 0x120, 0x148, 0,     1 << 16,  0x20, 0x30, 30},
    {304, 0x18, 0x38, 0x70, 0x128, 0x150, 0,     1 << 16,  0x28, 0x38, 30},
    {400, 0x18, 0x38, 0x70, 0x130, 0x150, 0x160, 1 << 16,  0x28, 0x38, 30},
};
/* clang-format on */

const struct ruby_layout *ruby_layout_of(int release)
{
    for (size_t i = 0; i < LENGTH(layouts); i++) {
        if (layouts[i].release == release)
            return &layouts[i];
    }
    return NULL;
}

void *ruby_read_section(const struct ruby *ruby, const char *name, size_t *size)
{
    enum { LARGEST_SECTION = 16 << 20 };
    struct span span = module_section(ruby->module, name);
    *size = span.end - span.start <= LARGEST_SECTION ? span.end - span.start : 0;
    void *bytes = allocate(*size + 1, 1);
    *size = target_read_fresh(ruby->target, span.start, bytes, *size);
    return bytes;
}
