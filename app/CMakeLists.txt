find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tensorloupe ${sources})
set_target_properties(tensorloupe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(tensorloupe PRIVATE loupe_ui CLI11::CLI11)
target_compile_definitions(tensorloupe PRIVATE LOUPE_VERSION="${PROJECT_VERSION}")
compile_in_batches(tensorloupe BATCHES all=.)

add_subdirectory(runtime)
add_dependencies(loupe_engine tensorloupe-runtime)
