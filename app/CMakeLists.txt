find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tensorloupe ${sources})
set_target_properties(tensorloupe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(tensorloupe PRIVATE loupe_ui CLI11::CLI11)
file(RELATIVE_PATH python ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_PREFIX}/${PYTHON_FOLDER})
target_compile_definitions(tensorloupe PRIVATE LOUPE_VERSION="${PROJECT_VERSION}" LOUPE_PYTHON_FROM_PROGRAM="${python}")
compile_in_batches(tensorloupe BATCHES all=.)

add_subdirectory(runtime)
add_dependencies(loupe_engine tensorloupe-runtime)
