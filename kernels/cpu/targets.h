#pragma once

#include <functional>
#include <string>

namespace loupe::cpu {

/// Calls `work` once for each vector instruction set that this machine has, with the kernels held to that set
/// meanwhile. It is meant for tests: no other thread may be running a kernel.
void forEachTarget(const std::function<void(const std::string& name)>& work);

} // namespace loupe::cpu
