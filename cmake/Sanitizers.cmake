# These serve the presets `address`, `thread` and `fuzz`. The first runs with use_sigaltstack=0, because PoCL's
# LLVM replaces a thread's signal stack, which the sanitizer would then fail to unmap.
set(SANITIZERS "" CACHE STRING "What to pass to -fsanitize")
option(WITH_FUZZERS "Instrument the code for libFuzzer" OFF)

if(SANITIZERS)
  add_compile_options(-fsanitize=${SANITIZERS} -fno-sanitize-recover=all -gline-tables-only)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${SANITIZERS})
  if(SANITIZERS MATCHES address)
    add_compile_definitions(__SANITIZE_ADDRESS__=1) # GCC defines this by itself, and clang does not.
    # The suites turn this check off at run time, so compiling it in would only cost time.
    add_compile_options(-fsanitize-address-use-after-return=never)
    if(NOT WITH_FUZZERS)
      # The same checks compile a third faster as calls. The kernels do most of the running, and keep theirs inline.
      add_compile_options($<$<NOT:$<BOOL:$<TARGET_PROPERTY:INLINE_ADDRESS_CHECKS>>>:-fsanitize-address-outline-instrumentation>)
    endif()
  endif()
endif()
if(WITH_FUZZERS)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
