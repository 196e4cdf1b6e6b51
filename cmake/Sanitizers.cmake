# The presets `address` and `thread`. They are arranged to compile quickly, since CI builds the first from nothing.
set(SANITIZERS "" CACHE STRING "What to pass to -fsanitize")
option(WITH_FUZZERS "Instrument the engine for libFuzzer" OFF)

if(SANITIZERS)
  add_compile_options(-fsanitize=${SANITIZERS} -fno-sanitize-recover=all -gline-tables-only)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${SANITIZERS})
  set(VECTORISING_OPTIONS -fno-trapping-math) # The others would disagree with the precompiled header.
  if(SANITIZERS MATCHES address)
    add_compile_definitions(__SANITIZE_ADDRESS__=1) # As GCC does by itself.
  endif()
endif()

function(tune_sanitized_targets)
  set(common <algorithm> <cmath> <filesystem> <functional> <map> <memory> <mutex> <optional> <span> <stop_token>
             <string> <variant> <vector> <fmt/format.h>)
  # Unoptimised vector code would take longer to test than it saves in compiling.
  target_compile_options(loupe_kernels PRIVATE -O1)
  target_precompile_headers(loupe_kernels PRIVATE ${common})
  target_precompile_headers(loupe_engine PRIVATE ${common})
  if(BUILD_TESTING)
    target_compile_options(loupe_parity PRIVATE -O1)
    get_directory_property(suites DIRECTORY tests TESTS)
    list(POP_FRONT suites first)
    target_precompile_headers(${first} PRIVATE ${common} <QTest>)
    foreach(suite IN LISTS suites)
      target_precompile_headers(${suite} REUSE_FROM ${first})
    endforeach()
  endif()
  if(WITH_FUZZERS)
    target_compile_options(loupe_engine PRIVATE -fsanitize=fuzzer-no-link)
  endif()
endfunction()
