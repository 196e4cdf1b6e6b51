add_library(fuzz_targets STATIC targets.cpp data_files.cpp experiments.cpp models.cpp typed_text.cpp)
target_link_libraries(fuzz_targets PUBLIC loupe_engine Qt6::Core PRIVATE loupe_ui)
target_compile_options(fuzz_targets PRIVATE -O0)
compile_in_batches(fuzz_targets BATCHES all=.)

# Every preset declares it, so that clang-tidy knows how to read it.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cpp)
target_link_libraries(fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)
