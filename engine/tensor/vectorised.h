#pragma once

// Builds a function a second time for AVX2, and picks one when the program loads. The sanitizers are not yet
// running at that point.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__) && \
    !defined(__SANITIZE_ADDRESS__)
#define LOUPE_VECTORISED [[gnu::target_clones("avx2", "default")]]
#else
#define LOUPE_VECTORISED
#endif
