#include <stdexcept>

#include "app/runtime/runtime.h"

#if !__has_include(<onnxruntime_c_api.h>)

bool loupe::runtime::hasOnnxRuntime() {
    return false;
}

std::unique_ptr<loupe::runtime::Network> loupe::runtime::loadInOnnxRuntime(const Loading&) {
    throw std::runtime_error("this program was built without ONNX Runtime; set runtime to opencv");
}

#else

#include <dlfcn.h>
#include <onnxruntime_c_api.h>

#include <algorithm>
#include <regex>

namespace loupe::runtime {
namespace {

constexpr const char* installedLibrary = "libonnxruntime.so.1";
/// Only functions this old are called, so that users' builds from 1.14 on will do.
constexpr std::uint32_t apiVersion = 14;

const OrtApiBase& openLibrary(const std::string& path) {
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!library) throw std::runtime_error(std::string("cannot load ONNX Runtime: ") + dlerror());
    const auto entry = reinterpret_cast<decltype(&OrtGetApiBase)>(dlsym(library, "OrtGetApiBase"));
    if (!entry) throw std::runtime_error(path + " is not ONNX Runtime");
    if (!entry()->GetApi(apiVersion))
        throw std::runtime_error(path + " is ONNX Runtime " + entry()->GetVersionString() +
                                 ", and 1.14 or later is needed");
    return *entry();
}

std::size_t bytesOfElement(int type) {
    // By ONNX's numbers. 0 marks strings, and types of less than a byte.
    constexpr std::array<std::size_t, 20> sizes{0, 4, 1, 1, 2, 2, 4, 8, 0, 1, 2, 8, 4, 8, 8, 16, 2, 1, 0, 1};
    return type < std::ssize(sizes) ? sizes[type] : 0;
}

std::vector<const char*> pointersTo(const std::vector<std::string>& names) {
    std::vector<const char*> pointers;
    for (const std::string& name : names) pointers.push_back(name.c_str());
    return pointers;
}

/// The process ends with its one network, so the objects that last as long are never released.
class OnnxNetwork : public Network {
public:
    explicit OnnxNetwork(const Loading& loading)
        : base_(openLibrary(loading.library.empty() ? installedLibrary : loading.library)),
          api_(*base_.GetApi(apiVersion)),
          inputNames_(loading.inputs),
          outputNames_(loading.outputs) {
        OrtEnv* environment = nullptr;
        OrtSessionOptions* options = nullptr;
        check(api_.CreateEnv(ORT_LOGGING_LEVEL_FATAL, "tensorloupe", &environment));
        check(api_.DisableTelemetryEvents(environment));
        check(api_.CreateSessionOptions(&options));
        check(api_.SetIntraOpNumThreads(options, loading.threads));
        // Threads that went on spinning after a run would slow the steps that follow it.
        check(api_.AddSessionConfigEntry(options, "session.force_spinning_stop", "1"));
        if (!loading.provider.empty()) addProvider(*options, loading.provider);
        check(api_.CreateSessionFromArray(environment, loading.model.data(), loading.model.size(), options,
                                          &session_),
              "cannot load the network");
        check(api_.CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &memory_));
    }

    std::string note() const override { return title() + " on " + provider_; }

    std::vector<SharedTensor> run(const std::vector<SharedTensor>& inputs) override {
        for (OrtValue* value :
             std::exchange(values_, std::vector<OrtValue*>(inputs.size() + outputNames_.size())))
            api_.ReleaseValue(value);
        // An output may be its input, so the shared memory, which the outputs go into next, must not be read
        // in place.
        const bool passesOn = std::ranges::find_first_of(outputNames_, inputNames_) != outputNames_.end();
        copies_.resize(inputs.size());
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            const auto& [type, shape, bytes] = inputs[i];
            if (passesOn) copies_[i].assign(bytes.begin(), bytes.end());
            check(api_.CreateTensorWithDataAsOrtValue(
                memory_, passesOn ? copies_[i].data() : const_cast<char*>(bytes.data()), bytes.size(),
                shape.data(), shape.size(), static_cast<ONNXTensorElementDataType>(type), &values_[i]));
        }
        OrtValue** results = values_.data() + inputs.size();
        check(api_.Run(session_, nullptr, pointersTo(inputNames_).data(), values_.data(), inputs.size(),
                       pointersTo(outputNames_).data(), outputNames_.size(), results),
              "cannot run the network");
        std::vector<SharedTensor> outputs;
        for (std::size_t i = 0; i < outputNames_.size(); ++i)
            outputs.push_back(viewOf(*results[i], outputNames_[i]));
        return outputs;
    }

private:
    std::string title() const { return std::string("ONNX Runtime ") + base_.GetVersionString(); }

    void check(OrtStatus* status, const std::string& what = "failed") const {
        if (!status) return;
        const std::string message = api_.GetErrorMessage(status);
        api_.ReleaseStatus(status);
        // A message may quote the file, line and function of the runtime's own source.
        const std::regex place(R"(/\S+\.(cc|h):\d+ [^\n(]*\([^\n]*?\)( const)? )");
        throw std::runtime_error(title() + ' ' + what + ": " +
                                 std::regex_replace(message.substr(0, 2000), place, ""));
    }

    void addProvider(OrtSessionOptions& options, const std::string& wanted) {
        constexpr std::string_view suffix = "ExecutionProvider";
        char** names = nullptr;
        int count = 0;
        check(api_.GetAvailableProviders(&names, &count));
        std::string offered;
        provider_.clear();
        for (const std::string_view full : std::span(names, count)) {
            const std::string name(full.substr(0, full.rfind(suffix)));
            if (strcasecmp(name.c_str(), wanted.c_str()) == 0 || full == wanted) provider_ = name;
            offered += (offered.empty() ? "" : ", ") + name;
        }
        if (provider_.empty())
            throw std::runtime_error(title() + " has no provider \"" + wanted + "\"; it offers " + offered);
        const std::string what = "cannot use " + provider_;
        if (provider_ == "CPU") return;
        if (provider_ == "CUDA") {
            OrtCUDAProviderOptionsV2* own = nullptr;
            check(api_.CreateCUDAProviderOptions(&own), what);
            check(api_.SessionOptionsAppendExecutionProvider_CUDA_V2(&options, own), what);
        } else if (provider_ == "Tensorrt") {
            OrtTensorRTProviderOptionsV2* own = nullptr;
            check(api_.CreateTensorRTProviderOptions(&own), what);
            check(api_.SessionOptionsAppendExecutionProvider_TensorRT_V2(&options, own), what);
        } else {
            check(api_.SessionOptionsAppendExecutionProvider(
                      &options, provider_ == "Xnnpack" ? "XNNPACK" : provider_.c_str(), nullptr, nullptr, 0),
                  what);
        }
        provider_ += ", and on the CPU for nodes that it lacks";
    }

    SharedTensor viewOf(OrtValue& value, const std::string& name) const {
        OrtTensorTypeAndShapeInfo* info = nullptr;
        check(api_.GetTensorTypeAndShape(&value, &info), "gives no tensor as " + name);
        ONNXTensorElementDataType type{};
        std::size_t rank = 0, count = 0;
        check(api_.GetTensorElementType(info, &type));
        check(api_.GetDimensionsCount(info, &rank));
        check(api_.GetTensorShapeElementCount(info, &count));
        std::vector<std::int64_t> shape(rank);
        check(api_.GetDimensions(info, shape.data(), rank));
        api_.ReleaseTensorTypeAndShapeInfo(info);
        if (bytesOfElement(type) == 0)
            throw std::runtime_error(name + " has ONNX data type " + std::to_string(type) +
                                     ", which cannot be read back");
        void* data = nullptr;
        check(api_.GetTensorMutableData(&value, &data));
        return {type, shape, {static_cast<const char*>(data), count * bytesOfElement(type)}};
    }

    const OrtApiBase& base_;
    const OrtApi& api_;
    std::vector<std::string> inputNames_, outputNames_;
    std::string provider_ = "CPU";
    OrtSession* session_ = nullptr;
    OrtMemoryInfo* memory_ = nullptr;
    /// These are the inputs of the last run, and then its outputs.
    std::vector<OrtValue*> values_;
    std::vector<std::vector<char> > copies_;
};

} // namespace

bool hasOnnxRuntime() {
    return dlopen(installedLibrary, RTLD_NOW | RTLD_LOCAL) != nullptr;
}

std::unique_ptr<Network> loadInOnnxRuntime(const Loading& loading) {
    return std::make_unique<OnnxNetwork>(loading);
}

} // namespace loupe::runtime

#endif
