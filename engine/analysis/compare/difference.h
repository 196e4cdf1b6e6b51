#pragma once

#include <optional>
#include <stop_token>

#include "engine/analysis/compare/side_words.h"
#include "engine/tensor/tensor.h"

// These tell how two tensors differ. Values are compared whatever their dtypes; NaN equals NaN, and -0 equals
// 0.
namespace loupe {

/// A value agrees within `atol + rtol × |there|`.
struct Tolerance {
    double atol = 0;
    double rtol = 0;
    /// This is for boxes that are matched by coordinates. Left out, it follows from the decimals that they
    /// have.
    std::optional<double> box;

    /// NaN agrees only with NaN, and an infinity only with itself.
    bool admits(double here, double there) const;
    bool operator==(const Tolerance&) const = default;
};

struct TensorDifference {
    TensorSpec here, there;
    /// The shapes are equal but for axes of extent 1, and strings meet strings.
    bool comparable = true;
    /// This counts the elements out of tolerance, if the tensors are comparable.
    Index count = 0;
    /// These are taken over all elements, and are infinite where only one side is finite. ULPs are those of
    /// the narrower float.
    double largestAbsolute = 0;
    double largestRelative = 0;
    double largestUlp = 0;
    /// These are flat indices, and are -1 if no element differs. Lists of different lengths have a `first`
    /// too, which the shorter may lack.
    Index first = -1;
    Index worst = -1;

    bool differs() const { return !comparable || count > 0; }
    /// Returns a sentence such as "3 of 12 elements differ, by at most 0.5 (relative 0.1, 4 ULP)."
    std::string summary(const SideWords& sides = {}) const;
};

/// Throws Cancelled.
TensorDifference differenceOf(const Tensor& here, const Tensor& there, const Tolerance& tolerance = {},
                              const std::stop_token& stop = {});

/// Returns here minus there, as float32 in here's shape: 0 within tolerance, NaN where only one side is NaN,
/// and 1 where strings differ. Returns nothing if they are not comparable. Throws Cancelled.
std::optional<Tensor> differenceMap(const Tensor& here, const Tensor& there, const Tolerance& tolerance = {},
                                    const std::stop_token& stop = {});

} // namespace loupe
