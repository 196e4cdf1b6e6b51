#include <cfloat>

#include "kernels/cast.h"
#include "kernels/dilation.h"
#include "kernels/select.h"
#include "tests/parity/parity.h"

// Results of 16 MiB or more are written past the cache. The reference would take too long over so many
// elements, so the inputs repeat, and it computes one period.
namespace loupe::parity {
namespace {

using enum DType;

/// The period is odd, so that the repeats fall at every alignment.
constexpr Index period = 4099;

Buffer repeated(const Buffer& part, Index times) {
    const Buffer whole = Buffer::allocate(part.bytes() * times);
    for (Index i = 0; i < times; ++i)
        std::memcpy(whole.as<char>() + i * part.bytes(), part.data(), part.bytes());
    return whole;
}

/// `run` gives `times` periods of the result, from that many of each input.
void checkRepeating(std::string name, DType dtype, Inputs inputs,
                    const std::function<Buffer(const Context&, const Inputs&, Index times)>& run,
                    const Check& check) {
    const Index times = divideUp(Index{16} << 20, period * sizeOf(dtype));
    for (Buffer& input : inputs) input = repeated(input, times);
    check({std::move(name), inputs, [=](const Context& context, const Inputs& in) {
               const bool isReference = context.backend.kind() == BackendKind::Reference;
               return Outputs{{"result", dtype,
                               isReference ? repeated(run(context, in, 1), times) : run(context, in, times)}};
           }});
}

} // namespace

void streamedResults(Random& random, const Check& check) {
    for (const DType to : {UInt8, Float16, BFloat16}) {
        const auto cast = [=](const Context& context, const Inputs& in, Index times) {
            return castKernel(context, {Float32, to, period * times}, in[0]);
        };
        checkRepeating("cast to " + std::string(nameOf(to)), to, {random.reals(Float32, period)}, cast,
                       check);
    }

    const auto select = [](const Context& context, const Inputs& in, Index times) {
        const Shape shape{period * times};
        return selectKernel(context, {Walk::broadcast(shape, {shape, shape, shape})}, in[0], in[1], in[2]);
    };
    checkRepeating(
        "select", Float32,
        {random.values(Bool, period), random.reals(Float32, period), random.reals(Float32, period)}, select,
        check);

    // The filters take three paths: weights, a few flat taps, and a long flat run.
    for (const Buffer& filter :
         {random.reals(Float32, 2), Buffer::zeros(3 * sizeof(float)), Buffer::zeros(10 * sizeof(float))}) {
        const auto taps = static_cast<Index>(filter.bytes() / sizeof(float));
        const auto dilate = [=](const Context& context, const Inputs& in, Index times) {
            const DilationParams params{.geometry = {1, {times, times}, {period, period, taps}},
                                        .start = -FLT_MAX};
            return dilationKernel(context, params, in[0], context.backend.upload(filter)).values;
        };
        checkRepeating("dilation by " + std::to_string(taps), Float32, {random.reals(Float32, period)},
                       dilate, check);
    }
}

} // namespace loupe::parity
