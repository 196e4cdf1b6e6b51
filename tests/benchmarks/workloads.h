#pragma once

#include <functional>
#include <string>

#include "kernels/backend.h"

namespace loupe::bench {

struct Array {
    DType dtype;
    Shape shape;
    Buffer values;
};
using Arrays = std::vector<Array>;

struct Workload {
    /// Its first word is its kind, which tells a peer what to do.
    std::string name;
    /// Seeded, and on the host.
    std::function<Arrays()> makeInputs;
    /// Gets the inputs where its backend wants them.
    std::function<Arrays(const Context&, const Arrays&)> run;

    bool is(std::string_view kind) const { return name.starts_with(kind); }
};

/// With `scale` times the rows of each image, and of each list of boxes.
std::vector<Workload> workloads(double scale);

/// What OpenCV does for a workload, in opencv_peer.cpp.
struct Peer {
    std::function<void()> run;
    /// Of the last run, in our layout.
    std::function<Buffer()> result;
};
/// Empty where it has no such op.
Peer openCvPeer(const Workload& workload, const Arrays& inputs);
std::string openCvVersion();

} // namespace loupe::bench
