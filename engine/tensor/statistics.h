#pragma once

#include <stop_token>

#include "engine/tensor/tensor.h"

namespace loupe {

/// Reads elements `first`, `first + stride` and so on, as Tensor::number does but faster.
/// A string reads as its length.
void readNumbers(const Tensor& tensor, Index first, Index stride, std::span<double> numbers);

/// The range, mean and deviation are those of the finite elements, and 0 if there are none.
struct Statistics {
    double lowest = 0;
    double highest = 0;
    double mean = 0;
    double deviation = 0;
    Index finite = 0;
    Index nans = 0;
    Index positiveInfinities = 0;
    Index negativeInfinities = 0;
};

/// Reads every element. Throws Cancelled.
Statistics statisticsOf(const Tensor& tensor, const std::stop_token& stop = {});

/// Reads a few thousand elements spread over the tensor, so it is cheap enough for any thread.
Statistics sampledStatistics(const Tensor& tensor);

/// Returns how many finite elements fall in each of `bins` equal parts of [lowest, highest]. Of a larger
/// tensor, half a million spread over it are counted. Throws Cancelled.
std::vector<Index> histogramOf(const Tensor& tensor, double lowest, double highest, int bins,
                               const std::stop_token& stop = {});

/// Returns the level that best splits a sample of the values in two, by Otsu's method. It is cheap enough for
/// any thread.
double otsuThreshold(const Tensor& tensor);

} // namespace loupe
