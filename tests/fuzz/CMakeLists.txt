add_library(fuzz_targets STATIC targets.cpp data_files.cpp experiments.cpp)
target_link_libraries(fuzz_targets PUBLIC loupe_engine)
target_compile_definitions(fuzz_targets PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Declared everywhere, so that clang-tidy knows how to read it.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cpp)
target_link_libraries(fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)
