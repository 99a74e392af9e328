# Containers and text, for the viewer, the probe and the adapters alike.
add_library(jittop_base STATIC map.c memory.c utf8.c)
set_target_properties(jittop_base PROPERTIES ARCHIVE_OUTPUT_DIRECTORY .)
target_include_directories(jittop_base PUBLIC "${PROJECT_SOURCE_DIR}")
