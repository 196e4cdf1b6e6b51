#pragma once

#include "kernels/error.h"

namespace loupe {

/// The device could not do what it was asked, through no fault of the data, so the host still may.
class DeviceFault : public Error {
public:
    using Error::Error;
};

} // namespace loupe
