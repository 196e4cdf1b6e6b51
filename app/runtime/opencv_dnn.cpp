#include <algorithm>
#include <opencv2/dnn.hpp>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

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

/// Returns a protobuf message with each of its fields of this number changed.
template <class Change>
std::string withChanged(protozero::data_view message, protozero::pbf_tag_type field, Change change) {
    std::string changed;
    protozero::pbf_reader reader(message);
    for (const char* start = message.data(); reader.next(); start = reader.data().data()) {
        if (reader.tag() == field) {
            protozero::pbf_writer(changed).add_message(field, change(reader.get_view()));
        } else {
            reader.skip();
            changed.append(start, reader.data().data());
        }
    }
    return changed;
}

/// A part's outputs are only named, since ONNX Runtime would hold them to a type. OpenCV needs one and
/// ignores it.
std::string withTypedOutputs(protozero::data_view model) {
    constexpr protozero::pbf_tag_type graphField = 7, outputField = 12;
    // It is `type { tensor_type { elem_type: FLOAT shape {} } }`.
    constexpr std::string_view type{"\x12\x06\x0A\x04\x08\x01\x12\x00", 8};
    return withChanged(model, graphField, [&](protozero::data_view graph) {
        return withChanged(graph, outputField,
                           [&](protozero::data_view output) { return output.to_string().append(type); });
    });
}

class OpenCvNetwork : public Network {
public:
    explicit OpenCvNetwork(const Loading& loading)
        : inputNames_(loading.inputs), outputNames_(loading.outputs) {
        if (!loading.provider.empty())
            throw std::runtime_error("provider is for ONNX Runtime, and OpenCV runs on the CPU");
        if (loading.threads > 0) cv::setNumThreads(loading.threads);
        const std::string model = withTypedOutputs({loading.model.data(), loading.model.size()});
        try {
            network_ = cv::dnn::readNetFromONNX(model.data(), model.size());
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
