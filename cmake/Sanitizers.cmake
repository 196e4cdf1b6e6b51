# The presets `address`, `thread` and `fuzz`.
set(SANITIZERS "" CACHE STRING "What to pass to -fsanitize")
option(WITH_FUZZERS "Instrument the code for libFuzzer" OFF)

if(SANITIZERS)
  add_compile_options(-fsanitize=${SANITIZERS} -fno-sanitize-recover=all -gline-tables-only)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${SANITIZERS})
  if(SANITIZERS MATCHES address)
    add_compile_definitions(__SANITIZE_ADDRESS__=1) # GCC defines this by itself, and clang does not.
  endif()
endif()
if(WITH_FUZZERS)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
