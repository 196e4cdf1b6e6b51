#pragma once

#include "kernels/backend.h"

namespace loupe {

template <class Function>
struct Kernel;

/// A kernel is one piece of arithmetic, with its code for each backend. It borrows its inputs, which are
/// already where the backend wants them, and allocates its result there. Its parameters have been checked.
template <class Result, class Params, class... Inputs>
struct Kernel<Result(const Context&, const Params&, Inputs...)> {
    using Function = Result(const Context&, const Params&, Inputs...);

    std::string_view name;
    Function* reference;
    Function* cpu;
    Function* opencl;

    /// Returns why this backend cannot run it, or an empty string if it can.
    std::string unsupportedReason(const Backend& backend, const Params& params) const {
        if (backend.isDevice() && !opencl) return std::string(name) + " has no OpenCL kernel";
        if constexpr (requires { params.arithmetic(); })
            return backend.unsupportedReason(params.arithmetic());
        return {};
    }

    Result operator()(const Context& context, const Params& params, Inputs... inputs) const {
        const std::array variants{reference, cpu, opencl};
        return variants[static_cast<std::size_t>(context.backend.kind())](context, params, inputs...);
    }
};

/// Makes a kernel of one plain loop, which `reference` runs on one thread and `cpu` on all.
template <class Function>
constexpr Kernel<Function> hostKernel(std::string_view name, Function* function) {
    return {name, function, function, nullptr};
}

} // namespace loupe
