pkg_search_module(JAVASCRIPTCORE QUIET IMPORTED_TARGET
  javascriptcoregtk-4.1 javascriptcoregtk-4.0 javascriptcoregtk-6.0)
if(NOT JAVASCRIPTCORE_FOUND)
  message(STATUS "jittop: leaving out the JavaScriptCore embedder; "
                 "install libjavascriptcoregtk-4.1-dev to test with it")
  return()
endif()

# It plays a program that knows nothing of jittop, or of our sanitizers.
add_executable(javascriptcore_embedder embedder.c)
target_link_libraries(javascriptcore_embedder PRIVATE PkgConfig::JAVASCRIPTCORE Threads::Threads)
target_compile_options(javascriptcore_embedder PRIVATE -fno-sanitize=all)
target_link_options(javascriptcore_embedder PRIVATE -fno-sanitize=all)
set_target_properties(javascriptcore_embedder PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
