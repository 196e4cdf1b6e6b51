#include <benchmark/benchmark.h>

#include <cfloat>
#include <cmath>
#include <thread>

#include "kernels/cast.h"
#include "kernels/dilation.h"
#include "kernels/nms.h"
#include "kernels/opencl/platform.h"
#include "kernels/select.h"
#include "kernels/where.h"
#include "tests/parity/parity.h"

// Times the kernels on cpu and on the first OpenCL device, with the inputs already there. A time includes
// allocating the result.
namespace loupe {
namespace {

using parity::Inputs;
using parity::Random;
using enum DType;

constexpr Index hd = 1080 * 1920 * 3;
constexpr Index fourK = 2160 * 3840 * 3;

struct Workload {
    std::string name;
    std::function<Inputs(Random&)> makeInputs;
    std::function<void(const Context&, const Inputs&)> run;
};

template <class T>
Buffer uniform(Random& random, Index count, double highest) {
    std::vector<T> values(count);
    for (T& value : values) value = static_cast<T>(random.uniform(0, highest));
    return Buffer::copyOf(values);
}

WindowGeometry hdWindows(Index size) {
    return {1, {1080, 1080, size, 1, 1, size / 2}, {1920, 1920, size, 1, 1, size / 2}, 3};
}

Workload weightedDilation(bool withGradients) {
    const DilationParams params{.geometry = hdWindows(5), .start = -FLT_MAX, .wantsWinners = withGradients};
    return {withGradients ? "dilation 5x5 HD float32, with both gradients" : "dilation 5x5 HD float32",
            [](Random& random) {
                return Inputs{uniform<float>(random, hd, 1), uniform<float>(random, 75, 1),
                              uniform<float>(random, hd, 1)};
            },
            [=](const Context& context, const Inputs& in) {
                const Dilated result = dilationKernel(context, params, in[0], in[1]);
                if (!withGradients) return;
                dilationInputGradientKernel(context, {Float32, params.geometry}, result.winners, in[2]);
                dilationFilterGradientKernel(context, {Float32, params.geometry}, result.winners, in[2]);
            }};
}

Workload flatDilation(Index size) {
    return {"flat " + std::to_string(size) + "x" + std::to_string(size) + " HD uint8",
            [=](Random& random) {
                return Inputs{uniform<std::uint8_t>(random, hd, 256),
                              Buffer::copyOf(std::vector<std::uint8_t>(size * size * 3, 1))};
            },
            [=](const Context& context, const Inputs& in) {
                dilationKernel(context, {UInt8, hdWindows(size), false, true}, in[0], in[1]);
            }};
}

Workload cast(DType to) {
    return {"cast 4K float32 to " + std::string(nameOf(to)),
            [](Random& random) { return Inputs{uniform<float>(random, fourK, 255)}; },
            [=](const Context& context, const Inputs& in) {
                castKernel(context, {Float32, to, fourK}, in[0]);
            }};
}

Workload select() {
    const SelectParams params{Walk::broadcast({fourK}, {{fourK}, {fourK}, {fourK}})};
    return {"select 4K float32",
            [](Random& random) {
                return Inputs{uniform<std::uint8_t>(random, fourK, 2), uniform<float>(random, fourK, 1),
                              uniform<float>(random, fourK, 1)};
            },
            [=](const Context& context, const Inputs& in) {
                selectKernel(context, params, in[0], in[1], in[2]);
            }};
}

Workload where() {
    return {"where 2160x3840, half true",
            [](Random& random) { return Inputs{uniform<std::uint8_t>(random, fourK / 3, 2)}; },
            [](const Context& context, const Inputs& in) {
                whereKernel(context, {{2160, 3840}}, in[0]);
            }};
}

/// Ten jittered boxes around each object of 20 to 80 pixels, on a square of side 40·√objects.
Inputs crowd(Random& random, Index count) {
    const double side = 40 * std::sqrt(static_cast<double>(count) / 10);
    const double jitter = 0.08 * std::sqrt(3.0); // Uniform, with a deviation of 8% of the size.
    std::vector<float> boxes;
    for (Index object = 0; object < count / 10; ++object) {
        const double x = random.uniform(0, side), y = random.uniform(0, side), size = random.uniform(20, 80);
        for (int copy = 0; copy < 10; ++copy) {
            for (const double edge : {x, y, x + size, y + size})
                boxes.push_back(static_cast<float>(edge + size * random.uniform(-jitter, jitter)));
        }
    }
    return {Buffer::copyOf(boxes), uniform<float>(random, count, 1), Buffer::allocate(0)};
}

Workload nms(Index count) {
    return {
        "nms, crowd of " + std::to_string(count), [=](Random& random) { return crowd(random, count); },
        [=](const Context& context, const Inputs& in) { nmsKernel(context, {count}, in[0], in[1], in[2]); }};
}

void time(benchmark::State& state, const Workload& workload, Backend* backend) {
    Random random(1);
    Inputs inputs = workload.makeInputs(random);
    for (Buffer& input : inputs) input = backend->upload(input);
    const auto once = [&] {
        workload.run({*backend}, inputs);
        backend->finish();
    };
    once(); // Builds the program.
    while (state.KeepRunning()) once();
}

} // namespace
} // namespace loupe

int main(int argc, char** argv) {
    using namespace loupe;
    benchmark::Initialize(&argc, argv);
    std::vector<std::unique_ptr<Backend>> backends;
    backends.push_back(makeCpuBackend(static_cast<int>(std::max(1U, std::thread::hardware_concurrency()))));
    const DeviceList& list = opencl::listDevices();
    benchmark::AddCustomContext("opencl", list.devices.empty() ? list.problem : list.devices[0].name);
    if (!list.devices.empty()) backends.push_back(makeOpenClBackend(0));

    for (const Workload& workload :
         {weightedDilation(false), weightedDilation(true), flatDilation(3), flatDilation(31), cast(UInt8),
          cast(BFloat16), cast(Float16), loupe::select(), where(), nms(1000), nms(10000), nms(100000)}) {
        for (const auto& backend : backends) {
            const std::string name = workload.name + '/' + std::string(backend->name());
            benchmark::RegisterBenchmark(name.c_str(), loupe::time, workload, backend.get())
                ->UseRealTime()
                ->Unit(benchmark::kMillisecond);
        }
    }
    benchmark::RunSpecifiedBenchmarks();
}
