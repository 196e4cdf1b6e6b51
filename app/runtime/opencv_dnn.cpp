#include <algorithm>
#include <opencv2/dnn.hpp>

#include "app/runtime/runtime.h"

namespace loupe::runtime {
namespace {

constexpr int onnxFloat32 = 1;
constexpr const char* openCvTitle = "OpenCV " CV_VERSION " dnn";

/// OpenCV nests its messages over several lines, with the cause last.
[[noreturn]] void refuse(const std::string& what, const cv::Exception& error) {
    std::string cause = error.err;
    std::erase(cause, '>');
    std::ranges::replace(cause, '\n', ' ');
    throw std::runtime_error(std::string(openCvTitle) + " cannot " + what +
                             " the network: " + cause.substr(0, 600));
}

class OpenCvNetwork : public Network {
public:
    explicit OpenCvNetwork(const Loading& loading)
        : inputNames_(loading.inputs), outputNames_(loading.outputs) {
        if (!loading.provider.empty())
            throw std::runtime_error("provider is for ONNX Runtime, and OpenCV runs on the CPU");
        if (loading.threads > 0) cv::setNumThreads(loading.threads);
        try {
            network_ = cv::dnn::readNetFromONNX(loading.model.data(), loading.model.size());
        } catch (const cv::Exception& error) {
            refuse("load", error);
        }
    }

    std::string note() const override { return std::string(openCvTitle) + " on CPU"; }

    std::vector<SharedTensor> run(const std::vector<SharedTensor>& inputs) override try {
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            if (inputs[i].type != onnxFloat32)
                throw std::runtime_error(std::string(openCvTitle) + " takes only float32, which " +
                                         inputNames_[i] + " is not");
            const std::vector<int> shape(inputs[i].shape.begin(), inputs[i].shape.end());
            network_.setInput(cv::Mat(shape, CV_32F, const_cast<char*>(inputs[i].bytes.data())),
                              inputNames_[i]);
        }
        network_.forward(results_, outputNames_);
        std::vector<SharedTensor> outputs;
        for (cv::Mat& result : results_) {
            if (result.depth() != CV_32F || !result.isContinuous()) result.clone().convertTo(result, CV_32F);
            outputs.push_back({onnxFloat32,
                               {result.size.p, result.size.p + result.dims},
                               {result.ptr<char>(), result.total() * sizeof(float)}});
        }
        return outputs;
    } catch (const cv::Exception& error) {
        refuse("run", error);
    }

private:
    std::vector<std::string> inputNames_, outputNames_;
    cv::dnn::Net network_;
    std::vector<cv::Mat> results_;
};

} // namespace

std::unique_ptr<Network> loadInOpenCv(const Loading& loading) {
    return std::make_unique<OpenCvNetwork>(loading);
}

} // namespace loupe::runtime
