#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "kernels/error.h"
#include "kernels/opencl/device.h"
#include "kernels/opencl/platform.h"
#include "tests/benchmarks/workloads.h"

// Times each workload as WORKLOAD/RUNNER, with the inputs already in place. A time includes allocating the
// result. Besides Google Benchmark's flags it takes --no-opencl, --scale=FACTOR, and --save=FOLDER, which
// saves the inputs and cpu's results as .npy.
namespace loupe::bench {
namespace {

void saveNpy(const std::string& path, const Array& array) {
    const DType dtype = array.dtype;
    const char kind = dtype == DType::Bool                         ? 'b'
                      : isSigned(dtype)                            ? 'i'
                      : isFloat(dtype) && dtype != DType::BFloat16 ? 'f'
                                                                   : 'u';
    const std::string header = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({},)}}",
                                           kind, sizeOf(dtype), fmt::join(array.shape, ","));
    std::ofstream file(path, std::ios::binary);
    file << std::string_view("\x93NUMPY\x01\x00\x76\x00", 10) << fmt::format("{:<117}\n", header);
    file.write(array.values.as<char>(), static_cast<std::streamsize>(array.values.bytes()));
    if (!file.flush()) fail("cannot write {}", path);
}

/// Returns the peak of this program alone. getrusage would start from its parent's.
double peakMebibytes() {
    std::ifstream status("/proc/self/status");
    double kibibytes = 0;
    for (std::string word; status >> word;) {
        if (word == "VmHWM:") status >> kibibytes;
    }
    return kibibytes / 1024;
}

/// Reports the median, which a busy machine moves less than it does the mean.
void timeRuns(benchmark::State& state, const std::function<void()>& run) {
    std::vector<double> seconds;
    while (state.KeepRunning()) {
        const Clock::time_point start = Clock::now();
        run();
        state.SetIterationTime(
            seconds.emplace_back(std::chrono::duration<double>(Clock::now() - start).count()));
    }
    std::ranges::sort(seconds);
    state.counters["median_ms"] = 1000 * seconds[(seconds.size() - 1) / 2];
    state.counters["peak_mib"] = peakMebibytes();
}

class Bench {
public:
    std::string saveFolder;

    void onBackend(benchmark::State& state, const Workload& workload, bool onDevice) {
        prepare(workload);
        Backend& backend = onDevice ? device() : *cpu_;
        Arrays inputs = inputs_;
        for (Array& input : inputs) input.values = backend.upload(input.values);
        if (onDevice) {
            const Arrays results = workload.run({backend}, inputs); // This run also builds the programs.
            for (std::size_t i = 0; i < results.size(); ++i)
                check(state, i, backend.download(results[i].values));
        }
        timeRuns(state, [&] {
            workload.run({backend}, inputs);
            backend.finish();
        });
    }

    /// Moves as many bytes as the workload must read and write.
    void copy(benchmark::State& state, const Workload& workload, bool onDevice) {
        prepare(workload);
        const Buffer zeros = Buffer::zeros(traffic_ / 2);
        if (onDevice) {
            return timeRuns(state, [&, source = device().upload(zeros)] {
                device().copyPrefix(source, source.bytes());
                device().finish();
            });
        }
        timeRuns(state, [&] {
            const Buffer target = Buffer::allocate(zeros.bytes());
            Context{*cpu_}.forTiles(static_cast<Index>(zeros.bytes()), 1, [&](Index begin, Index end) {
                std::memcpy(target.as<char>() + begin, zeros.as<char>() + begin, end - begin);
            });
        });
    }

#ifdef WITH_OPENCV
    void onOpenCv(benchmark::State& state, const Workload& workload) {
        prepare(workload);
        const Peer peer = openCvPeer(workload, inputs_);
        if (!peer.run) return state.SkipWithError("no such op");
        timeRuns(state, peer.run);
        check(state, 0, peer.result());
    }
#endif

private:
    /// Keeps one workload's data at a time.
    void prepare(const Workload& workload) {
        if (prepared_ == workload.name) return;
        prepared_ = workload.name;
        inputs_.clear();
        inputs_ = workload.makeInputs();
        const Arrays results = workload.run({*cpu_}, inputs_);
        hashes_.clear();
        traffic_ = 0;
        for (const Array& result : results) hashes_.push_back(hashOf(result.values));
        for (const auto& [arrays, stem] : {std::pair(&results, "result"), {&inputs_, "input"}}) {
            for (std::size_t i = 0; i < arrays->size(); ++i) {
                traffic_ += (*arrays)[i].values.bytes();
                if (!saveFolder.empty())
                    saveNpy(fmt::format("{}/{}{}.npy", saveFolder, stem, i), (*arrays)[i]);
            }
        }
    }

    static std::size_t hashOf(const Buffer& buffer) {
        return std::hash<std::string_view>()({buffer.as<char>(), buffer.bytes()});
    }

    void check(benchmark::State& state, std::size_t index, const Buffer& result) const {
        if (hashOf(result) != hashes_[index]) state.SetLabel("differs");
    }

    opencl::Device& device() {
        if (!device_) device_ = makeOpenClBackend(0);
        return static_cast<opencl::Device&>(*device_);
    }

    std::unique_ptr<Backend> cpu_ =
        makeCpuBackend(static_cast<int>(std::max(1U, std::thread::hardware_concurrency())));
    std::unique_ptr<Backend> device_;
    std::string prepared_;
    Arrays inputs_;
    /// Only hashes of cpu's results are kept, since the results would add to the peak of memory.
    std::vector<std::size_t> hashes_;
    std::size_t traffic_ = 0;
};

void add(const Workload& workload, std::string_view runner,
         const std::function<void(benchmark::State&)>& time) {
    benchmark::RegisterBenchmark(fmt::format("{}/{}", workload.name, runner).c_str(), time)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
}

} // namespace
} // namespace loupe::bench

int main(int argc, char** argv) try {
    using namespace loupe;
    using namespace loupe::bench;
    benchmark::Initialize(&argc, argv);
    Bench bench;
    double scale = 1;
    bool withDevice = true;
    for (const std::string_view argument : std::vector<std::string_view>(argv + 1, argv + argc)) {
        if (argument.starts_with("--scale=")) {
            scale = std::strtod(argument.substr(8).data(), nullptr);
            if (!(scale > 0 && scale <= 50)) fail("--scale must be above 0 and at most 50");
        } else if (argument.starts_with("--save=")) {
            bench.saveFolder = argument.substr(7);
        } else if (argument == "--no-opencl") {
            withDevice = false;
        } else {
            fail("unknown argument {}", argument);
        }
    }
    if (withDevice) {
        const DeviceList& list = opencl::listDevices();
        withDevice = !list.devices.empty();
        benchmark::AddCustomContext("opencl", withDevice ? list.devices[0].name : list.problem);
    }

    const std::vector<Workload> all = workloads(scale);
    for (const Workload& workload : all) {
        add(workload, "cpu", [&](benchmark::State& state) { bench.onBackend(state, workload, false); });
#ifdef WITH_OPENCV
        add(workload, "opencv", [&](benchmark::State& state) { bench.onOpenCv(state, workload); });
#endif
        const bool copies = !workload.is("nms");
        if (copies)
            add(workload, "copy", [&](benchmark::State& state) { bench.copy(state, workload, false); });
        if (!withDevice || workload.is("nms-soft")) continue;
        add(workload, "opencl", [&](benchmark::State& state) { bench.onBackend(state, workload, true); });
        if (copies)
            add(workload, "opencl-copy", [&](benchmark::State& state) { bench.copy(state, workload, true); });
    }
#ifdef WITH_OPENCV
    benchmark::AddCustomContext("opencv", openCvVersion());
#endif
    benchmark::RunSpecifiedBenchmarks();
} catch (const loupe::Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
}
