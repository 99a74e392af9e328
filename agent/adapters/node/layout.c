#include "agent/adapters/node/layout.h"

#include "agent/adapters/common/declare.h"

#include <stdio.h>
#include <string.h>

/* Each row serves from its release up to the next row's. A constant overrides it. */
static const struct layout releases[] = {
    {.release = V8_OF_NODE_18,
     .script_map_url = 112,
     .kinds_from_regexp = 8,
     .bytecode_positions = 32,
     .bytecode_constants = 16,
     .first_register = -6,
     .code_data = 16,
     .code_positions = 24,
     .literals_index = 2,
     .id_index = 5,
     .function_index = 6,
     .inlinings_index = 7},
    {.release = V8_OF_NODE_20,
     .script_map_url = 120,
     .kinds_from_regexp = 8,
     .bytecode_positions = 32,
     .bytecode_constants = 16,
     .first_register = -6,
     .vector_slots = 56,
     .code_data = 16,
     .code_positions = 24,
     .code_flags = 48,
     .code_size = 56},
    {.release = 1204,
     .script_map_url = 120,
     .kinds_from_regexp = 7,
     .bytecode_positions = 24,
     .bytecode_constants = 40,
     .first_register = -7,
     .stream_relocations = 16,
     .vector_slots = 56,
     .code_data = 8,
     .code_positions = 16},
    {.release = 1306,
     .safepoints_header = 16,
     .script_map_url = 120,
     .kinds_from_regexp = 7,
     .bytecode_positions = 24,
     .bytecode_constants = 40,
     .first_register = -7,
     .stream_relocations = 16,
     .vector_slots = 48,
     .code_data = 8,
     .code_positions = 16},
    {.release = 1400,
     .safepoints_header = 16,
     .script_map_url = 120,
     .kinds_from_regexp = 7,
     .bytecode_positions = 24,
     .bytecode_constants = 40,
     .first_register = -7,
     .stream_relocations = 16,
     .vector_slots = 48,
     .code_data = 8,
     .code_positions = 16,
     .has_unsigned_offsets = true},
};

struct constant {
    size_t field;
    const char *names[3]; /* without "v8dbg_"; the first that is there counts */
    bool is_optional;
};

#define FIELD(name) offsetof(struct layout, name)

static const struct constant constants[] = {
    {FIELD(bytecode_type), {"type_BytecodeArray__BYTECODE_ARRAY_TYPE"}, false},
    {FIELD(code_type), {"type_Code__CODE_TYPE"}, false},
    {FIELD(stream_type),
     {"type_InstructionStream__INSTRUCTION_STREAM_TYPE", "type_Code__CODE_TYPE"},
     false},
    {FIELD(interpreter_data_type), {"type_InterpreterData__INTERPRETER_DATA_TYPE"}, true},
    {FIELD(function_type), {"type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE"}, false},
    {FIELD(scope_type), {"type_ScopeInfo__SCOPE_INFO_TYPE"}, false},
    {FIELD(script_type), {"type_Script__SCRIPT_TYPE"}, false},
    {FIELD(wrapper_type),
     {"type_SharedFunctionInfoWrapper__SHARED_FUNCTION_INFO_WRAPPER_TYPE"},
     true},
    {FIELD(map_type), {"type_Map__MAP_TYPE"}, false},
    {FIELD(object_type), {"type_JSObject__JS_OBJECT_TYPE"}, false},
    {FIELD(array_type), {"type_JSArray__JS_ARRAY_TYPE"}, false},
    {FIELD(closure_type), {"type_JSFunction__JS_FUNCTION_TYPE"}, true},
    {FIELD(vector_type), {"type_FeedbackVector__FEEDBACK_VECTOR_TYPE"}, true},
    {FIELD(typed_array_type), {"type_JSTypedArray__JS_TYPED_ARRAY_TYPE"}, true},
    {FIELD(weak_array_type), {"type_WeakFixedArray__WEAK_FIXED_ARRAY_TYPE"}, true},
    {FIELD(oddball_type), {"type_Oddball__ODDBALL_TYPE"}, true},
    {FIELD(accessor_type), {"type_AccessorPair__ACCESSOR_PAIR_TYPE"}, true},
    {FIELD(property_cell_type), {"type_PropertyCell__PROPERTY_CELL_TYPE"}, true},
    {FIELD(regexp_data_type), {"type_IrRegExpData__IR_REG_EXP_DATA_TYPE"}, true},
    {FIELD(descriptors_start), {"class_DescriptorArray__header_size__uintptr_t"}, true},
    {FIELD(closure_cell),
     {"class_JSFunction__raw_feedback_cell__Tagged_FeedbackCell_",
      "class_JSFunction__raw_feedback_cell__FeedbackCell"},
     true},
    {FIELD(closure_function), {"class_JSFunction__shared__SharedFunctionInfo"}, false},
    {FIELD(function_scope),
     {"class_SharedFunctionInfo__name_or_scope_info__Tagged_NameOrScopeInfoT_",
      "class_SharedFunctionInfo__name_or_scope_info__Tagged_Object_",
      "class_SharedFunctionInfo__name_or_scope_info__Object"},
     false},
    {FIELD(function_script),
     {"class_SharedFunctionInfo__script__Tagged_HeapObject_",
      "class_SharedFunctionInfo__script__HeapObject",
      "class_SharedFunctionInfo__script_or_debug_info__HeapObject"},
     false},
    {FIELD(scope_variables), {"scopeinfo_idx_first_vars"}, false},
    {FIELD(bytecode_start), {"class_BytecodeArray__data__uintptr_t"}, false},
    {FIELD(dictionary_bit), {"bit_field3_is_dictionary_map_shift"}, false},
    {FIELD(stream_header),
     {"class_InstructionStream__instruction_start__uintptr_t",
      "class_Code__instruction_start__uintptr_t"},
     false},
    {FIELD(code_flags), {"class_Code__flags__uint32_t"}, false},
    {FIELD(code_size), {"class_Code__instruction_size__int"}, false},
    {FIELD(baseline_kind), {"CodeKindBaseline"}, false},
    {FIELD(literals_index), {"DeoptimizationDataLiteralArrayIndex"}, false},
    {FIELD(id_index), {"DeoptimizationDataOptimizationIdIndex"}, false},
    {FIELD(function_index),
     {"DeoptimizationDataWrappedSharedFunctionInfoIndex",
      "DeoptimizationDataSharedFunctionInfoWrapperIndex",
      "DeoptimizationDataSharedFunctionInfoIndex"},
     false},
    {FIELD(inlinings_index), {"DeoptimizationDataInliningPositionsIndex"}, false},
    {FIELD(frame_function), {"off_fp_function"}, false},
    {FIELD(frame_bytecode), {"off_fp_bytecode_array"}, false},
    {FIELD(frame_offset), {"off_fp_bytecode_offset"}, false},
    {FIELD(wasm_frame), {"frametype_WasmFrame"}, true},
};

/* No offset, index or type of a real V8 is this far from zero. */
enum { LARGEST_CONSTANT = 4096 };

static bool load_constant(struct layout *layout, const struct constant *constant,
                          layout_lookup *lookup, void *data)
{
    int32_t *field = (int32_t *)((char *)layout + constant->field);
    for (size_t i = 0; i < COUNT_OF(constant->names) && constant->names[i]; i++) {
        char symbol[128];
        snprintf(symbol, sizeof symbol, "v8dbg_%s", constant->names[i]);
        if (lookup(data, symbol, field))
            return *field > -LARGEST_CONSTANT && *field < LARGEST_CONSTANT;
    }
    if (constant->is_optional)
        *field = LARGEST_CONSTANT;
    return *field != 0;
}

const char *v8_load_layout(struct layout *layout, layout_lookup *lookup, void *data)
{
    int32_t major = 0, minor = 0, pointer_size = 0;
    *layout = (struct layout){0};
    if (!lookup(data, "_ZN2v88internal7Version6major_E", &major) ||
        !lookup(data, "_ZN2v88internal7Version6minor_E", &minor) || (uint32_t)major > 99 ||
        (uint32_t)minor > 99)
        return "it does not tell its version";

    int32_t release = major * 100 + minor;
    for (size_t i = 0; i < COUNT_OF(releases) && releases[i].release <= release; i++)
        *layout = releases[i];
    layout->release = release;
    if (release < V8_OF_NODE_18)
        return "it is older than Node 18";
    if (!lookup(data, "v8dbg_TaggedSize", &pointer_size) || pointer_size != 8)
        return "it was built with compressed pointers, or without the v8dbg constants";

    for (size_t i = 0; i < COUNT_OF(constants); i++)
        if (!load_constant(layout, &constants[i], lookup, data))
            return "it lacks a v8dbg constant that jittop needs";
    return NULL;
}
