# Containers, for the viewer and the probe alike.
add_library(jittop_base STATIC map.c memory.c)
set_target_properties(jittop_base PROPERTIES ARCHIVE_OUTPUT_DIRECTORY .)
target_include_directories(jittop_base PUBLIC "${PROJECT_SOURCE_DIR}")
