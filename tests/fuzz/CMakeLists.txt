# The sanitized presets build no ui/, so its two parsers are compiled here.
set(typed_parsers ${PROJECT_SOURCE_DIR}/ui/document/typed_value.cpp ${PROJECT_SOURCE_DIR}/ui/panels/row_filter.cpp)
if(WITH_FUZZERS)
  set_source_files_properties(${typed_parsers} PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
endif()

add_library(fuzz_targets STATIC targets.cpp data_files.cpp experiments.cpp typed_text.cpp ${typed_parsers})
target_link_libraries(fuzz_targets PUBLIC loupe_engine Qt6::Core)
target_compile_definitions(fuzz_targets PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Declared everywhere, so that clang-tidy knows how to read it.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cpp)
target_link_libraries(fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)
