add_executable(toyvm toyvm.c)
target_link_libraries(toyvm PRIVATE jittop::jittop)
