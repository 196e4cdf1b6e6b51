#include "tests/parity/parity.h"

#include <cfloat>
#include <cmath>

#include "kernels/cpu/targets.h"
#include "kernels/error.h"
#include "kernels/opencl/device.h"
#include "kernels/scalar.h"

namespace loupe::parity {
namespace {

Outputs runOn(Backend& backend, const Case& test) {
    Inputs inputs;
    for (const Buffer& input : test.inputs) inputs.push_back(backend.upload(input));
    Outputs outputs = test.run({backend}, inputs);
    for (Output& output : outputs) output.values = backend.download(output.values);
    return outputs;
}

std::string difference(const Output& got, const Output& expected, bool mayFlush) {
    const DType part = partOf(expected.dtype);
    const int bytes = sizeOf(part);
    if (got.values.bytes() != expected.values.bytes())
        return fmt::format("has {} bytes, expected {}", got.values.bytes(), expected.values.bytes());
    if (std::memcmp(got.values.data(), expected.values.data(), got.values.bytes()) == 0) return {};
    for (Index i = 0; i < static_cast<Index>(got.values.bytes()) / bytes; ++i) {
        const std::uint64_t gotBits = loadBits(got.values.data(), i, bytes);
        const std::uint64_t expectedBits = loadBits(expected.values.data(), i, bytes);
        if (gotBits == expectedBits) continue;
        const Exact a = loadExact(part, &gotBits, 0);
        const Exact b = loadExact(part, &expectedBits, 0);
        if (std::isnan(a) && std::isnan(b)) continue;
        if (mayFlush && part == DType::Float32 && std::fabs(a) < FLT_MIN && std::fabs(b) < FLT_MIN) continue;
        if (expected.relativeTolerance > 0 && std::fabs(a - b) <= expected.relativeTolerance * std::fabs(b))
            continue;
        return fmt::format("[{}] is {} ({:#x}), expected {} ({:#x})", i, static_cast<double>(a), gotBits,
                           static_cast<double>(b), expectedBits);
    }
    return {};
}

} // namespace

std::uint64_t Random::awkwardBits(DType dtype) {
    std::uint64_t bits = engine_();
    if (oneIn(4)) return bits;

    // Values lie at or just beside a power of two or a midpoint of some narrower format, where rounding and
    // overflow change.
    const Exact power = std::ldexp(
        Exact(1), static_cast<int>(oneIn(4) && isFloat(dtype) ? between(-160, 130) : between(0, 64)));
    const Exact nudge = std::ldexp(power, -pick<int>({3, 4, 5, 8, 9, 11, 12, 24, 25, 53})) * between(-3, 3);
    Exact value = (power + nudge) * (oneIn(2) ? 1 : -1);
    if (oneIn(4)) value = pick<Exact>({lowestOf(dtype), highestOf(dtype), 0, 464, 61440, 65520});
    if (isFloat(dtype) && oneIn(4)) value = pick<Exact>({NAN, INFINITY, -INFINITY, -0.0});
    storeExact(dtype, &bits, 0, isFloat(dtype) ? value : std::trunc(value));
    return oneIn(2) ? bits + between(-1, 1) : bits;
}

Buffer Random::values(DType dtype, Index count, Index rarity) {
    const Buffer buffer = Buffer::allocate(count * sizeOf(dtype));
    const DType part = partOf(dtype);
    for (Index i = 0; i < (isComplex(dtype) ? 2 * count : count); ++i) {
        if (part == DType::Bool) {
            storeBits(buffer.data(), i, 1, between(0, 1));
        } else if (oneIn(rarity)) {
            storeBits(buffer.data(), i, sizeOf(part), awkwardBits(part));
        } else {
            storeExact(part, buffer.data(), i, between(-5, 5) * (isFloat(part) ? 0.5L : 1));
        }
    }
    return buffer;
}

Buffer Random::reals(DType dtype, Index count) {
    const Buffer buffer = Buffer::allocate(count * sizeOf(dtype));
    for (Index i = 0; i < count; ++i) storeExact(dtype, buffer.data(), i, uniform(-4, 4));
    return buffer;
}

const std::vector<Family>& families() {
    static const std::vector<Family> all{
        {"every 8- and 16-bit cast", everyNarrowCast},
        {"wide casts", wideCasts},
        {"dilation", dilations},
        {"flat dilation", flatDilations},
        {"dilation gradients", dilationGradients},
        {"nms", suppressions},
        {"nms over layouts", spreadSuppressions},
        {"nms by other measures", otherSuppressions},
        {"nms of many boxes", manySuppressions},
        {"results past the cache", streamedResults},
        {"where", wheres},
        {"select and copy", selectsAndCopies},
        {"arithmetic", arithmetic},
        {"sum and resize", sumsAndResizes},
        {"product and extremes", productsAndExtremes},
        {"resample", resamplings},
    };
    return all;
}

Tally compare(const Family& family, const std::vector<Backend*>& backends) {
    Tally tally;
    const auto reference = makeReferenceBackend();
    Random random(20240601);
    family.generate(random, [&](const Case& test) {
        const Outputs expected = runOn(*reference, test);
        const auto compareOn = [&](Backend& backend, std::string_view label) {
            const Outputs got = runOn(backend, test);
            ++tally.compared;
            for (std::size_t i = 0; i < expected.size(); ++i) {
                const std::string problem = difference(got.at(i), expected[i], backend.flushesSubnormals());
                if (!problem.empty())
                    tally.failures.push_back(
                        fmt::format("{}: {}: {} {}", label, test.name, expected[i].name, problem));
            }
        };
        for (Backend* backend : backends) {
            if (!backend->unsupportedReason(test.arithmetic).empty()) {
                ++tally.skipped;
            } else if (backend->kind() == BackendKind::Cpu) {
                cpu::forEachTarget([&](const std::string& target) { compareOn(*backend, "cpu " + target); });
            } else {
                compareOn(*backend,
                          opencl::Device::of({*backend}).isTunedForGpu() ? "opencl as a GPU" : "opencl");
            }
        }
    });
    return tally;
}

} // namespace loupe::parity
