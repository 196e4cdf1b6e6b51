#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>

// Linking this puts its functions between the engine and the real OpenCL driver.
namespace loupe::faults {

struct Driver {
    /// This is asked before each call that builds, allocates, copies, launches or waits. If it returns true,
    /// that call fails.
    std::function<bool(std::string_view function)> fails;
    /// These change what the device says of itself.
    bool hidesFloat64 = false;
    bool flushesSubnormals = false;
    std::size_t largestBuffer = 0;
    std::size_t largestGroup = 0;

    std::set<std::string> builtKernels;
    std::set<std::string> launchedKernels;
};

extern Driver driver;

} // namespace loupe::faults
