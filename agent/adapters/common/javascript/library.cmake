# What the adapters and readers of JavaScript engines share. Each of them includes this file.
include_guard(GLOBAL)
file(GLOB javascript CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/*.c")
add_library(jittop_javascript STATIC ${javascript})
target_link_libraries(jittop_javascript PUBLIC jittop_adapter_common)
