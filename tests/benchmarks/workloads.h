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
    /// The name starts with the workload's kind, which tells a peer what to do.
    std::string name;
    /// The inputs are seeded, and are made on the host.
    std::function<Arrays()> makeInputs;
    /// It is given the inputs already uploaded to its backend.
    std::function<Arrays(const Context&, const Arrays&)> run;

    bool is(std::string_view kind) const { return name.starts_with(kind); }
};

/// `scale` multiplies the rows of each image, and the length of each list of boxes.
std::vector<Workload> workloads(double scale);

/// A peer is what OpenCV does for a workload. opencv_peer.cpp defines them.
struct Peer {
    std::function<void()> run;
    /// Returns the result of the last run, in our layout.
    std::function<Buffer()> result;
};
/// Returns an empty Peer where OpenCV has no such op.
Peer openCvPeer(const Workload& workload, const Arrays& inputs);
std::string openCvVersion();

} // namespace loupe::bench
