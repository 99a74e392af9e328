add_library(moving_source MODULE moving_source.c)
target_compile_options(moving_source PRIVATE -fno-sanitize=all)
target_link_options(moving_source PRIVATE -fno-sanitize=all)
