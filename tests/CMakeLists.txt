find_package(Qt6 6.4 REQUIRED COMPONENTS Test)

# The sanitized presets share the default one's, because PoCL compiles slowly under a sanitizer.
set(TEST_CACHE ${CMAKE_CURRENT_BINARY_DIR}/cache CACHE PATH "Where the suites keep built OpenCL programs")

# Makes a suite of each FOLDER/NAME_test.cpp, called FOLDER_NAME and linked with the remaining arguments.
function(add_suites folder)
  file(GLOB suites CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  foreach(source IN LISTS suites)
    get_filename_component(stem ${source} NAME_WE)
    string(REGEX REPLACE "_test$" "" name ${folder}_${stem})
    add_executable(${name} ${source})
    set_target_properties(${name} PROPERTIES AUTOMOC ON)
    target_link_libraries(${name} PRIVATE Qt6::Test ${ARGN})
    target_compile_definitions(${name} PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT
      "QT_QPA_PLATFORM=offscreen;XDG_CACHE_HOME=${TEST_CACHE};XDG_DATA_HOME=${CMAKE_CURRENT_BINARY_DIR}/data")
  endforeach()
endfunction()

add_subdirectory(parity)
add_suites(kernels loupe_parity)
add_suites(io loupe_engine)
add_suites(engine loupe_engine)
add_subdirectory(fuzz)
add_suites(fuzz fuzz_targets)
add_subdirectory(faults)
add_suites(faults faulty_driver loupe_engine)

if(NOT WITH_PROGRAM)
  return()
endif()

add_library(program_under_test INTERFACE)
add_dependencies(program_under_test tensorloupe)
target_compile_definitions(program_under_test INTERFACE PROGRAM="$<TARGET_FILE:tensorloupe>")
add_suites(app program_under_test)
target_link_libraries(app_environment PRIVATE loupe_engine)

add_library(ui_driver STATIC ui/driver.cpp)
target_link_libraries(ui_driver PUBLIC loupe_ui Qt6::Test)
add_suites(ui ui_driver)

add_executable(screenshots ui/screenshots.cpp)
target_link_libraries(screenshots PRIVATE ui_driver)
target_compile_definitions(screenshots PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_executable(window_bench benchmarks/window_bench.cpp)
target_link_libraries(window_bench PRIVATE ui_driver)
target_compile_definitions(window_bench PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
