#include <fmt/format.h>

#include <algorithm>

#include "kernels/copy.h"
#include "kernels/elementwise.h"
#include "kernels/reduce.h"
#include "kernels/resample.h"
#include "kernels/resize.h"
#include "kernels/select.h"
#include "kernels/where.h"
#include "tests/parity/parity.h"

namespace loupe::parity {
namespace {

using enum DType;

const std::vector<Shape>& shapes() {
    static const std::vector<Shape> all{{},
                                        {0},
                                        {1},
                                        {63},
                                        {65},
                                        {3, 0, 2},
                                        {5, 1, 7},
                                        {2, 3, 1, 2, 1, 3, 2, 2},
                                        {4097},
                                        {211, 167, 1},
                                        {3, 149, 113, 3}};
    return all;
}

/// Returns the shape itself, or one that broadcasts to it, with leading axes dropped or some made 1.
Shape operandOf(Random& random, Shape shape) {
    if (random.oneIn(2)) return shape;
    shape.erase(shape.begin(), shape.begin() + random.between(0, std::ssize(shape)));
    for (Index& extent : shape) extent = random.oneIn(3) ? 1 : extent;
    return shape;
}

std::string label(std::string_view kernel, DType dtype, const Shape& shape) {
    return fmt::format("{} of {} [{}]", kernel, nameOf(dtype), fmt::join(shape, ","));
}

/// Libraries may differ by this much, relatively, in a transcendental function.
double roundingOf(DType dtype) {
    return dtype == Float32 ? 1e-6 : 2e-15;
}

/// Makes a case for a kernel with one result.
template <class Function, class Params, class... Buffers>
Case caseOf(std::string name, const Kernel<Function>& kernel, const Params& params, Output result,
            const Buffers&... inputs) {
    const auto run = [=]<std::size_t... I>(const Context& context, const Inputs& in,
                                           std::index_sequence<I...>) {
        return Outputs{
            {result.name, result.dtype, kernel(context, params, in[I]...), result.relativeTolerance}};
    };
    Case test{std::move(name), {inputs...}, [=](const Context& context, const Inputs& in) {
                  return run(context, in, std::index_sequence_for<Buffers...>{});
              }};
    if constexpr (requires { params.arithmetic(); }) test.arithmetic = params.arithmetic();
    return test;
}

} // namespace

void wheres(Random& random, const Check& check) {
    std::vector<Shape> all = shapes();
    all.push_back({613, 601}); // This size takes three levels of the device's scan.
    for (const Shape& shape : all) {
        for (const Index percent : {0, 1, 50, 100}) {
            std::vector<std::uint8_t> mask(elementCount(shape));
            for (std::uint8_t& isSet : mask) isSet = random.between(1, 100) <= percent;
            const auto run = [=](const Context& context, const Inputs& in) {
                const WhereResult found = whereKernel(context, {shape}, in[0]);
                return Outputs{
                    {"indices", Int64, found.indices},
                    {"count", Int64, context.backend.upload(Buffer::copyOf(std::vector{found.count}))}};
            };
            check({label("where", Bool, shape), {Buffer::copyOf(mask)}, run});
        }
    }
}

void selectsAndCopies(Random& random, const Check& check) {
    for (const DType dtype : {UInt8, Float16, Float32, Int64, Complex128}) {
        // Results are compared as integers: these kernels move bits, so even a NaN's payload must survive.
        const Output bits{"result", UInt8};
        for (const Shape& shape : shapes()) {
            for (int round = 0; round < 3; ++round) {
                const std::vector operands{operandOf(random, shape), operandOf(random, shape),
                                           operandOf(random, shape)};
                const Buffer condition = random.values(Bool, elementCount(operands[0]));
                const Buffer x = random.values(dtype, elementCount(operands[1]), 2);
                const Buffer y = random.values(dtype, elementCount(operands[2]), 2);
                check(caseOf(label("select", dtype, shape), selectKernel,
                             SelectParams{Walk::broadcast(shape, operands), sizeOf(dtype)}, bits, condition,
                             x, y));
            }
            const Buffer x = random.values(dtype, elementCount(shape), 2);
            Shape strides = stridesOf(shape);
            for (Index& stride : strides) stride = -stride;
            const Walk backwardsTransposed =
                Walk::strided({shape.rbegin(), shape.rend()}, {{strides.rbegin(), strides.rend()}});
            check(caseOf(
                label("copy", dtype, shape), copyKernel,
                CopyParams{backwardsTransposed, std::max<Index>(0, elementCount(shape) - 1), sizeOf(dtype)},
                bits, x));
            if (shape.empty() || elementCount(shape) == 0) continue;

            const std::size_t axis = shape.size() / 2;
            std::vector<Index> picks(random.between(0, 200));
            for (Index& pick : picks) pick = random.between(0, shape[axis] - 1);
            const GatherParams params{dtype, elementCount(shape, 0, axis), shape[axis],
                                      elementCount(shape, axis + 1), std::ssize(picks)};
            check(
                caseOf(label("gather", dtype, shape), gatherKernel, params, bits, x, Buffer::copyOf(picks)));
        }
    }
}

void arithmetic(Random& random, const Check& check) {
    for (const DType dtype : {UInt8, Int32, Int64, UInt64, Float32, Float64}) {
        for (const Shape& shape : shapes()) {
            const std::vector operands{operandOf(random, shape), operandOf(random, shape)};
            const Buffer x = random.values(dtype, elementCount(operands[0]), 3);
            const Buffer y = random.values(dtype, elementCount(operands[1]), 3);
            for (int code = 0; code <= static_cast<int>(Binary::Equal); ++code) {
                const BinaryParams params{static_cast<Binary>(code), dtype, Walk::broadcast(shape, operands)};
                if ((params.function == Binary::Divide || params.function == Binary::Power) &&
                    !isFloat(dtype))
                    continue;
                const bool isTranscendental = params.function == Binary::Power;
                check(caseOf(label(fmt::format("binary {}", code), dtype, shape), binaryKernel, params,
                             {"result",
                              isComparison(params.function) ? Bool : dtype,
                              {},
                              isTranscendental ? roundingOf(dtype) : 0},
                             x, y));
            }
        }
        for (int code = 0; isFloat(dtype) && code <= static_cast<int>(Unary::Round); ++code) {
            const UnaryParams params{static_cast<Unary>(code), dtype, 40001};
            const double tolerance =
                params.function == Unary::Sqrt || params.function >= Unary::Floor ? 0 : roundingOf(dtype);
            check(caseOf(label(fmt::format("unary {}", code), dtype, {params.count}), unaryKernel, params,
                         {"result", dtype, {}, tolerance}, random.reals(dtype, params.count)));
        }
    }
}

void sumsAndResizes(Random& random, const Check& check) {
    for (const DType dtype : {Int64, Float32, Float64}) {
        for (const Shape& shape : std::vector<Shape>{
                 {1, 0, 1}, {0, 3, 1}, {2, 255, 3}, {1, 70001, 1}, {131, 257, 2}, {1, 3, 5001}}) {
            const Buffer x = isFloat(dtype) ? random.reals(dtype, elementCount(shape))
                                            : random.values(dtype, elementCount(shape));
            check(caseOf(label("sum", dtype, shape), sumBlocksKernel,
                         ReduceParams{dtype, shape[0], shape[1], shape[2]}, {"sums", dtype}, x));
        }
    }
    for (int round = 0; round < 30; ++round) {
        const float shift = random.oneIn(2) ? 0.5F : 0;
        const auto axis = [&] {
            const Index input = random.between(1, 90), output = random.between(1, 130);
            return ResizeAxis{input, output, static_cast<float>(input) / static_cast<float>(output), shift};
        };
        const ResizeParams params{random.between(1, 2), axis(), axis(), random.between(1, 3)};
        const Shape shape{params.batch, params.rows.input, params.columns.input, params.channels};
        check(caseOf(label("resize", Float32, shape), resizeKernel, params, {"result", Float32},
                     random.reals(Float32, elementCount(shape))));
    }
}

void productsAndExtremes(Random& random, const Check& check) {
    for (const DType dtype : {UInt8, Int32, Int64, Float32, Float64}) {
        for (const Shape& shape :
             std::vector<Shape>{{0, 3, 1}, {1, 1, 1}, {2, 9, 3}, {1, 7001, 1}, {131, 80, 2}, {1, 3, 5001}}) {
            const Buffer x = random.values(dtype, elementCount(shape), 40);
            ReduceParams params{dtype, shape[0], shape[1], shape[2], true};
            if (sizeOf(dtype) == 8 || isFloat(dtype))
                check(
                    caseOf(label("product", dtype, shape), sumBlocksKernel, params, {"products", dtype}, x));
            for (const bool smallest : {false, true}) {
                params.smallest = smallest;
                const auto run = [=](const Context& context, const Inputs& in) {
                    const Maxima found = maximaKernel(context, params, in[0]);
                    return Outputs{{"values", dtype, found.values}, {"indices", Int64, found.indices}};
                };
                Case test{label(smallest ? "minima" : "maxima", dtype, shape), {x}, run};
                test.arithmetic = dtype;
                check(test);
            }
        }
    }
}

void resamplings(Random& random, const Check& check) {
    for (int round = 0; round < 40; ++round) {
        const DType dtype = round % 2 == 0 ? Float32 : UInt8;
        const ResampleParams params{dtype,
                                    random.between(1, 60),
                                    random.between(1, 90),
                                    random.between(1, 130),
                                    random.pick<Index>({1, 3, 4, 201}),
                                    random.between(1, 6)};
        std::vector<std::int32_t> sources(params.output * params.taps), fixed(sources.size());
        for (std::size_t i = 0; i < sources.size(); ++i) {
            const bool hasEnded = i % params.taps > 0 && (sources[i - 1] < 0 || random.oneIn(8));
            sources[i] = hasEnded ? -1 : static_cast<std::int32_t>(random.between(0, params.input - 1));
            // The weights add up to less than 2, so that a sum of bytes fits 32 bits.
            fixed[i] = static_cast<std::int32_t>(random.between(-(1 << 20), 7 << 20) / params.taps);
        }
        const Shape shape{params.outer, params.input, params.inner};
        const Index count = elementCount(shape);
        check(caseOf(label("resample", dtype, shape), resampleKernel, params, {"result", dtype},
                     isFloat(dtype) ? random.reals(dtype, count) : random.values(dtype, count, 1),
                     Buffer::copyOf(sources),
                     isFloat(dtype) ? random.reals(dtype, std::ssize(sources)) : Buffer::copyOf(fixed)));
    }
}

} // namespace loupe::parity
