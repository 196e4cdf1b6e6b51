#pragma once

#include "engine/io/load.h"

namespace loupe {

/// Throws Cancelled when asked to stop.
inline void reportProgress(const JobControl& control, Index done, Index total) {
    throwIfCancelled(control.stop);
    if (control.progress && total > 0)
        control.progress(static_cast<double>(done) / static_cast<double>(total));
}

/// Reports only now and then, so it is cheap enough to call for each of millions of elements.
inline void reportSometimes(const JobControl& control, Index done, Index total) {
    if (done % 16384 == 0) reportProgress(control, done, total);
}

} // namespace loupe
