#include <opencv2/dnn.hpp>
#include <opencv2/imgproc.hpp>

#include "tests/benchmarks/workloads.h"

namespace loupe::bench {
namespace {

/// The matrix shares the array's memory.
cv::Mat matOf(const Array& image) {
    const int channels = image.shape.size() > 2 ? static_cast<int>(image.shape[2]) : 1;
    return cv::Mat(static_cast<int>(image.shape[0]), static_cast<int>(image.shape[1]),
                   CV_MAKETYPE(image.dtype == DType::Float32 ? CV_32F : CV_8U, channels),
                   image.values.data());
}

Buffer bytesOf(const cv::Mat& mat) {
    return Buffer::copyOf(std::vector(mat.datastart, mat.dataend));
}

/// Each run fills a new matrix, as ours allocate their results.
Peer matrixPeer(std::function<void(cv::Mat&)> fill, std::function<Buffer(const cv::Mat&)> convert = bytesOf) {
    const auto result = std::make_shared<cv::Mat>();
    return {[=] {
                result->release();
                fill(*result);
            },
            [=] { return convert(*result); }};
}

Buffer rowsAndColumns(const cv::Mat& points) {
    std::vector<Index> indices;
    for (const cv::Point& point : cv::Mat_<cv::Point>(points))
        indices.insert(indices.end(), {point.y, point.x});
    return Buffer::copyOf(indices);
}

Peer nmsPeer(const Array& corners, const Array& scoreArray) {
    const std::vector scores(scoreArray.values.as<float>(),
                             scoreArray.values.as<float>() + scoreArray.shape[0]);
    std::vector<cv::Rect2d> boxes;
    for (const float* box = corners.values.as<float>(); boxes.size() < scores.size(); box += 4)
        boxes.emplace_back(cv::Point2d(box[0], box[1]), cv::Point2d(box[2], box[3]));
    const auto kept = std::make_shared<std::vector<int>>();
    return {[=] { cv::dnn::NMSBoxes(boxes, scores, 0, 0.5F, *kept); },
            [=] { return Buffer::copyOf(std::vector<Index>(kept->begin(), kept->end())); }};
}

Peer turnedNmsPeer(const Array& rows, const Array& scoreArray) {
    const std::vector scores(scoreArray.values.as<float>(),
                             scoreArray.values.as<float>() + scoreArray.shape[0]);
    std::vector<cv::RotatedRect> boxes;
    for (const float* box = rows.values.as<float>(); boxes.size() < scores.size(); box += 5)
        boxes.emplace_back(cv::Point2f(box[0], box[1]), cv::Size2f(box[2], box[3]), box[4]);
    const auto kept = std::make_shared<std::vector<int>>();
    return {[=] { cv::dnn::NMSBoxes(boxes, scores, 0, 0.5F, *kept); },
            [=] { return Buffer::copyOf(std::vector<Index>(kept->begin(), kept->end())); }};
}

} // namespace

Peer openCvPeer(const Workload& workload, const Arrays& in) {
    if (workload.is("flat")) {
        cv::Mat mask;
        cv::extractChannel(matOf(in[1]), mask, 0);
        return matrixPeer([=](cv::Mat& y) { cv::dilate(matOf(in[0]), y, mask); });
    }
    // OpenCV's cast to uint8 rounds where ours truncates, so it is not compared.
    if (workload.is("cast-float16"))
        return matrixPeer([=](cv::Mat& y) { matOf(in[0]).convertTo(y, CV_16F); });
    if (workload.is("select")) {
        return matrixPeer([=](cv::Mat& y) {
            matOf(in[2]).copyTo(y);
            matOf(in[1]).copyTo(y, matOf(in[0]));
        });
    }
    if (workload.is("where"))
        return matrixPeer([=](cv::Mat& y) { cv::findNonZero(matOf(in[0]), y); }, rowsAndColumns);
    if (workload.is("nms-turned")) return turnedNmsPeer(in[0], in[1]);
    return workload.is("nms-crowd") ? nmsPeer(in[0], in[1]) : Peer{};
}

std::string openCvVersion() {
    return cv::getVersionString();
}

} // namespace loupe::bench
