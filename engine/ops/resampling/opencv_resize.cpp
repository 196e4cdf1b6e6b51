#include <mutex>
#include <opencv2/imgproc.hpp>

#include "engine/ops/resampling/resample.h"
#include "kernels/error.h"

namespace loupe::ops::resampling {

Tensor resizedByOpenCv(const Invocation& call, const Tensor& x, const Resampling& resampling) {
    using enum DType;
    const std::map<DType, int> depths{
        {UInt8, CV_8U}, {UInt16, CV_16U}, {Int16, CV_16S}, {Float32, CV_32F}, {Float64, CV_64F}};
    const std::map<std::string, int> methods{{"nearest", cv::INTER_NEAREST},
                                             {"linear", cv::INTER_LINEAR},
                                             {"cubic", cv::INTER_CUBIC},
                                             {"area", cv::INTER_AREA}};
    const auto& [rowAxis, rows, columns] = resampling;
    Shape shape = x.shape();
    shape[rowAxis] = rows.output;
    shape[rowAxis + 1] = columns.output;
    if (shape == x.shape() || x.size() == 0) return x.reshaped(shape);
    const Index channels = elementCount(shape, rowAxis + 2);
    if (channels > CV_CN_MAX) fail("OpenCV resizes at most {} channels, got {}", CV_CN_MAX, channels);

    call.launcher.handOver("OpenCV resizes on the host");
    // OpenCV's own pool would take no notice of --threads.
    static std::once_flag once;
    std::call_once(once, cv::setNumThreads, 0);
    const Tensor source = call.launcher.onHost(x);
    const Buffer result = allocateFor(x.dtype(), shape);
    const auto imageOf = [&, axis = rowAxis](const Buffer& buffer, const Shape& extents, Index image) {
        return cv::Mat(static_cast<int>(extents[axis]), static_cast<int>(extents[axis + 1]),
                       CV_MAKETYPE(depths.at(x.dtype()), static_cast<int>(channels)),
                       buffer.as<char>() + image * elementCount(extents, axis) * sizeOf(x.dtype()));
    };
    try {
        for (Index image = 0; image < elementCount(shape, 0, rowAxis); ++image) {
            cv::Mat target = imageOf(result, shape, image);
            cv::resize(imageOf(source.buffer(), x.shape(), image), target,
                       rows.factor ? cv::Size() : target.size(), columns.factor.value_or(0),
                       rows.factor.value_or(0), methods.at(call.attrs.word("method")));
        }
    } catch (const cv::Exception& error) {
        fail("OpenCV cannot resize {}: {}", specText(x.spec()), error.err);
    }
    return {x.dtype(), shape, result};
}

} // namespace loupe::ops::resampling
