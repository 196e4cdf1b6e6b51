#include <fmt/core.h>

#include "kernels/error.h"
#include "kernels/opencl/platform.h"
#include "tests/parity/parity.h"

// This program runs the parity cases on cpu and on every OpenCL device, without Qt.
namespace loupe {
namespace {

bool matchesReference(Backend& backend) {
    bool allMatch = true;
    for (const parity::Family& family : parity::families()) {
        parity::Tally tally;
        try {
            tally = parity::compare(family, {&backend});
        } catch (const Error& error) {
            tally.failures.emplace_back(error.what());
        }
        fmt::print("  {:<26}{} compared, {} skipped, {} differ\n", family.name, tally.compared, tally.skipped,
                   tally.failures.size());
        for (std::size_t i = 0; i < std::min<std::size_t>(5, tally.failures.size()); ++i)
            fmt::print("    {}\n", tally.failures[i]);
        std::fflush(stdout);
        allMatch = allMatch && tally.failures.empty();
    }
    return allMatch;
}

} // namespace
} // namespace loupe

int main() try {
    using namespace loupe;
    const DeviceList& list = opencl::listDevices();
    if (list.devices.empty()) throw Error(list.problem);
    fmt::print("cpu\n");
    bool allMatch = matchesReference(*makeCpuBackend(3));
    for (int device = 0; device < std::ssize(list.devices); ++device) {
        fmt::print("opencl {}: {}, {}\n", device, list.devices[device].name, list.devices[device].version);
        allMatch = matchesReference(*makeOpenClBackend(device)) && allMatch;
    }
    return allMatch ? 0 : 1;
} catch (const loupe::Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
}
