find_package(Qt6 6.4 REQUIRED COMPONENTS Test)

# The presets share the default one's, because PoCL compiles slowly under a sanitizer.
set(TEST_CACHE ${CMAKE_CURRENT_BINARY_DIR}/cache CACHE PATH "Where the suites keep built OpenCL programs")
add_compile_definitions(SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Makes the program FOLDER_tests, linked with the remaining arguments, and a suite FOLDER_NAME of each
# FOLDER/NAME_test.cpp in it.
function(add_suites folder)
  file(GLOB suites CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  set(program ${folder}_tests)
  add_executable(${program} suite_main.cpp ${suites})
  set_target_properties(${program} PROPERTIES AUTOMOC ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(${program} PRIVATE Qt6::Test ${ARGN})
  # A suite's time goes to the code under test, so optimising the suite itself would only slow the build.
  target_compile_options(${program} PRIVATE -O0)
  # GCC takes each file of a batch for a header, in which a class may hold nothing from an unnamed namespace.
  target_compile_options(${program} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  foreach(source IN LISTS suites)
    get_filename_component(stem ${source} NAME_WE)
    string(REGEX REPLACE "_test$" "" name ${stem})
    add_test(NAME ${folder}_${name} COMMAND ${program} ${name})
    set_tests_properties(${folder}_${name} PROPERTIES ENVIRONMENT
      "QT_QPA_PLATFORM=offscreen;XDG_CACHE_HOME=${TEST_CACHE};XDG_DATA_HOME=${CMAKE_CURRENT_BINARY_DIR}/data")
  endforeach()
endfunction()

add_subdirectory(parity)
add_suites(kernels loupe_parity)
add_suites(io loupe_engine)
add_suites(engine loupe_engine)
target_compile_definitions(engine_tests PRIVATE ONNX_ML=1 ONNX_NAMESPACE=onnx)
# A second driver, which has no float64, flushes some subnormal floats and limits loops.
if(NOT SANITIZERS)
  add_test(NAME engine_cases_on_rusticl COMMAND engine_tests cases)
  set_tests_properties(engine_cases_on_rusticl PROPERTIES ENVIRONMENT
    "RUSTICL_ENABLE=llvmpipe;OCL_ICD_VENDORS=/etc/OpenCL/vendors/rusticl.icd;QT_QPA_PLATFORM=offscreen;XDG_CACHE_HOME=${TEST_CACHE}")
endif()
add_subdirectory(fuzz)
add_suites(fuzz fuzz_targets)
add_subdirectory(faults)
add_suites(faults faulty_driver loupe_engine)

add_suites(app loupe_engine)
add_dependencies(app_tests tensorloupe)
target_compile_definitions(app_tests PRIVATE PROGRAM="$<TARGET_FILE:tensorloupe>")

add_test(NAME app_python COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python)
set_tests_properties(app_python PROPERTIES ENVIRONMENT "TENSORLOUPE=$<TARGET_FILE:tensorloupe>;PYTHONDONTWRITEBYTECODE=1")
# check-package runs this against the installed header. It is a target so that the checks read it.
add_library(show_example OBJECT installed/show.cpp)
target_include_directories(show_example PRIVATE ${PROJECT_SOURCE_DIR}/app/include)
target_include_directories(show_example SYSTEM PRIVATE ${OPENCV_INCLUDE_DIR})
find_package(Eigen3 REQUIRED NO_MODULE)
target_link_libraries(show_example PRIVATE Eigen3::Eigen)

add_suites(ui loupe_ui)
target_sources(ui_tests PRIVATE ui/driver.cpp)

add_library(sample_twins STATIC ui/sample_twins.cpp)
target_link_libraries(sample_twins PRIVATE loupe_engine)
target_compile_definitions(sample_twins PRIVATE ONNX_ML=1 ONNX_NAMESPACE=onnx)
target_link_libraries(ui_tests PRIVATE sample_twins)

add_executable(screenshots EXCLUDE_FROM_ALL ui/screenshots.cpp ui/driver.cpp)
target_link_libraries(screenshots PRIVATE loupe_ui sample_twins Qt6::Test)
file(GLOB window_bench_sources CONFIGURE_DEPENDS benchmarks/window/*.cpp)
add_executable(window_bench EXCLUDE_FROM_ALL ${window_bench_sources} ui/driver.cpp)
target_link_libraries(window_bench PRIVATE loupe_ui sample_twins Qt6::Test)
