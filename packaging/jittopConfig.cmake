# Gives jittop::jittop, the shared library, and jittop::static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/jittopTargets.cmake")
