#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "kernels/dilation.h"
#include "kernels/nms.h"
#include "kernels/opencl/device.h"
#include "kernels/opencl/platform.h"
#include "tests/faults/driver.h"
#include "tests/parity/parity.h"

// Runs small parity cases under Oclgrind, which sees the races and stray accesses that PoCL hides.
// It prints nothing when all is well, since Oclgrind reports those only by printing.
namespace loupe::parity {
namespace {

using faults::driver;

/// Makes enough boxes for the radix sort, and for several rounds.
void manyBoxes(Random& random, const Check& check) {
    const NmsParams params{.count = 2049, .iouThreshold = 0.3, .maxCandidates = 530, .wantsFates = true};
    std::vector<float> boxes;
    for (Index i = 0; i < params.count; ++i) {
        const auto x = static_cast<float>(random.between(0, 20)),
                   y = static_cast<float>(random.between(0, 20));
        boxes.insert(boxes.end(), {x, y, x + 8, y + 8});
    }
    check({"2,049 boxes",
           {Buffer::copyOf(boxes), random.reals(DType::Float32, params.count), Buffer::allocate(0)},
           [=](const Context& context, const Inputs& in) {
               const NmsResult result = nmsKernel(context, params, in[0], in[1], in[2]);
               return Outputs{{"kept", DType::Int64, result.kept},
                              {"suppressors", DType::Int64, result.suppressors}};
           }});
}

/// The image is wide enough that some inputs lie away from every edge.
void insideGradient(Random& random, const Check& check) {
    const auto axis = [](Index size) {
        return WindowAxis{.input = size, .output = size, .taps = 3, .padding = 1};
    };
    const DilationGradientParams params{DType::Float32, {1, axis(7), axis(23), 3}};
    std::vector<std::int32_t> winners(params.geometry.outputCount());
    for (std::int32_t& tap : winners) tap = static_cast<std::int32_t>(random.between(0, 8));
    check({"a gradient inside",
           {Buffer::copyOf(winners), random.reals(params.dtype, std::ssize(winners))},
           [=](const Context& context, const Inputs& in) {
               return Outputs{
                   {"gradient", params.dtype, dilationInputGradientKernel(context, params, in[0], in[1])}};
           }});
}

/// Oclgrind is slow, so it gets a few cases, evenly spread among a family's small ones.
struct Sample {
    void (*generate)(Random&, const Check&);
    std::size_t mostCases;
    std::size_t mostBytes = 3000;
    std::string_view namePrefix;
};

constexpr Sample samples[] = {
    {everyNarrowCast, 24},
    {wideCasts, 48},
    {dilations, 24},
    {flatDilations, 16},
    {dilationGradients, 16},
    {insideGradient, 1},
    {suppressions, 12},
    {otherSuppressions, 3},
    {manyBoxes, 1, 40'000},
    {wheres, 40, 5000},
    {selectsAndCopies, 200},
    {arithmetic, 100},
    {arithmetic, 1, 200'000, "unary"},
    {sumsAndResizes, 4},
    {sumsAndResizes, 3, 7000, "sum"},
    {productsAndExtremes, 12},
    {resamplings, 4, 7000},
};

const Sample* current = nullptr;
std::size_t caseMultiplier = 1;

void generateCurrent(Random& random, const Check& check) {
    std::vector<Case> small;
    current->generate(random, [&](const Case& test) {
        const auto isSmall = [](const Buffer& input) { return input.bytes() <= current->mostBytes; };
        if (test.name.starts_with(current->namePrefix) && std::ranges::all_of(test.inputs, isSmall))
            small.push_back(test);
    });
    const std::size_t count = std::min(caseMultiplier * current->mostCases, small.size());
    for (std::size_t i = 0; i < count; ++i) check(small[i * small.size() / count]);
}

/// Returns the kernels named in the sources, and those that macros added to the programs that were built.
std::set<std::string> allKernels() {
    std::set<std::string> names = driver.builtKernels;
    for (const auto& entry : std::filesystem::directory_iterator(SOURCE_DIR "/kernels/opencl")) {
        std::ifstream file(entry.path());
        for (std::string line; std::getline(file, line);) {
            constexpr std::string_view start = "kernel void ";
            if (line.starts_with(start))
                names.insert(line.substr(start.size(), line.find('(') - start.size()));
        }
    }
    return names;
}

std::vector<std::string> problems() {
    const std::vector<DeviceInfo>& devices = opencl::listDevices().devices;
    if (devices.empty() || devices[0].platform != "Oclgrind") return {"this must be started by oclgrind"};
    const auto asCpu = opencl::makeTunedDevice(0, false), asGpu = opencl::makeTunedDevice(0, true);
    const std::vector backends{asCpu.get(), asGpu.get()};
    std::vector<std::string> found;
    for (const Sample& sample : samples) {
        current = &sample;
        const Tally tally = compare({"", generateCurrent}, backends);
        found.insert(found.end(), tally.failures.begin(), tally.failures.end());
        if (tally.compared == 0 || tally.skipped > 0) {
            found.push_back(fmt::format("sample {}: {} compared and {} skipped", current - samples,
                                        tally.compared, tally.skipped));
        }
    }
    for (const std::string& kernel : allKernels()) {
        if (!driver.launchedKernels.contains(kernel)) found.push_back("no case ran the kernel " + kernel);
    }
    return found;
}

} // namespace
} // namespace loupe::parity

/// An argument multiplies the number of cases.
int main(int argc, char** argv) {
    if (argc > 1) loupe::parity::caseMultiplier = std::stoul(argv[1]);
    const std::vector<std::string> problems = loupe::parity::problems();
    for (const std::string& problem : problems) fmt::print("{}\n", problem);
    return problems.empty() ? 0 : 1;
}
