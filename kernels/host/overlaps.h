#pragma once

#include <cmath>

namespace loupe::host {

using std::exp, std::fabs, std::floor, std::log, std::pow, std::rint, std::sqrt;

template <class T>
struct Overlaps {
#include "kernels/host/overlaps.cl"
};

} // namespace loupe::host
