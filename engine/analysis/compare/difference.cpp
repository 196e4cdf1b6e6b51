#include "engine/analysis/compare/difference.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "engine/tensor/statistics.h"
#include "engine/words.h"
#include "kernels/error.h"
#include "kernels/scalar.h"

namespace loupe {
namespace {

constexpr Index comparedAtOnce = 4096;

bool fitsDouble(DType dtype) {
    return isReal(dtype) && !(isInteger(dtype) && sizeOf(dtype) == 8);
}

Exact partAt(const Tensor& tensor, Index element, Index part) {
    if (isComplex(tensor.dtype()))
        return loadExact(partOf(tensor.dtype()), tensor.data(), 2 * element + part);
    return part == 0 ? loadExact(tensor.dtype(), tensor.data(), element) : 0;
}

/// These two values are not the same. Strings count as 1 and 0.
struct Unequal {
    Index element;
    double error;
    double here;
    double there;

    bool isWithin(const Tolerance& tolerance) const {
        return std::isfinite(error) && std::fabs(error) <= tolerance.atol + tolerance.rtol * std::fabs(there);
    }
};

/// Visits in order, among the first `count` elements, and once for each part of a complex number.
template <class Visit>
void forUnequal(const Tensor& here, const Tensor& there, Index count, const std::stop_token& stop,
                Visit visit) {
    const auto check = [&](Index element, auto a, auto b) {
        if (a == b || (std::isnan(a) && std::isnan(b))) return;
        visit(Unequal{element, static_cast<double>(a - b), static_cast<double>(a), static_cast<double>(b)});
    };
    const Index bytes = sizeOf(here.dtype());
    const Index parts = isComplex(here.dtype()) || isComplex(there.dtype()) ? 2 : 1;
    std::vector<double> ours, theirs;
    for (Index begin = 0; begin < count; begin += comparedAtOnce) {
        throwIfCancelled(stop);
        const Index length = std::min(comparedAtOnce, count - begin);
        const auto start = [&](const Tensor& tensor) { return tensor.values<char>().data() + begin * bytes; };
        if (here.dtype() == there.dtype() && std::memcmp(start(here), start(there), length * bytes) == 0)
            continue;
        if (here.dtype() == DType::String) {
            for (Index i = begin; i < begin + length; ++i) {
                if (here.values<std::string_view>()[i] != there.values<std::string_view>()[i])
                    visit(Unequal{i, INFINITY, 1, 0});
            }
        } else if (fitsDouble(here.dtype()) && fitsDouble(there.dtype())) {
            ours.resize(length);
            theirs.resize(length);
            readNumbers(here, begin, 1, ours);
            readNumbers(there, begin, 1, theirs);
            for (Index i = 0; i < length; ++i) check(begin + i, ours[i], theirs[i]);
        } else {
            for (Index i = begin; i < begin + length; ++i) {
                for (Index part = 0; part < parts; ++part)
                    check(i, partAt(here, i, part), partAt(there, i, part));
            }
        }
    }
}

/// Returns the float dtype with the fewest digits, if either is one.
std::optional<DType> coarserFloat(DType a, DType b) {
    a = partOf(a);
    b = partOf(b);
    if (!isFloat(a)) return isFloat(b) ? std::optional(b) : std::nullopt;
    return isFloat(b) && infoOf(b).fractionBits < infoOf(a).fractionBits ? b : a;
}

/// Returns how many values of the dtype lie from 0 up to this one, negative below 0.
Exact placeAmongFloats(DType dtype, double value) {
    const DTypeInfo& info = infoOf(dtype);
    const int lowestExponent = 2 - (1 << (info.exponentBits - 1));
    const int exponent = value == 0 ? lowestExponent : std::max(std::ilogb(value), lowestExponent);
    const Exact place = (Exact(exponent - lowestExponent) + std::ldexp(std::fabs(value), -exponent)) *
                        Exact(Index{1} << info.fractionBits);
    return value < 0 ? -place : place;
}

bool haveOneKind(const Tensor& here, const Tensor& there) {
    return (here.dtype() == DType::String) == (there.dtype() == DType::String);
}

bool areComparable(const Tensor& here, const Tensor& there) {
    const bool bothEmpty = here.size() == 0 && there.size() == 0;
    return bothEmpty || (haveOneKind(here, there) && squeezed(here.shape()) == squeezed(there.shape()));
}

} // namespace

bool Tolerance::admits(double here, double there) const {
    return here == there || (std::isnan(here) && std::isnan(there)) ||
           Unequal{0, here - there, here, there}.isWithin(*this);
}

std::string TensorDifference::summary(const SideWords& sides) const {
    std::string bothSpecs =
        fmt::format("It is {} {} and {} {}.", specText(here), sides.here, specText(there), sides.there);
    if (!comparable) return bothSpecs;
    const std::string errors =
        here.dtype == DType::String
            ? ""
            : fmt::format(", by at most {:.6g} (relative {:.3g}{})", largestAbsolute, largestRelative,
                          isInteger(here.dtype) && isInteger(there.dtype)
                              ? ""
                              : fmt::format(", {:.6g} ULP", largestUlp));
    const std::string specs = here == there ? "" : ' ' + bothSpecs;
    if (count > 0) {
        return fmt::format("{} of {} differ{}{}.{}", grouped(count),
                           counted(elementCount(here.shape), "element"), count == 1 ? "s" : "", errors,
                           specs);
    }
    return (worst < 0 ? "The values are the same."
                      : "The values differ only within tolerance" + errors + '.') +
           specs;
}

TensorDifference differenceOf(const Tensor& here, const Tensor& there, const Tolerance& tolerance,
                              const std::stop_token& stop) {
    TensorDifference result{here.spec(), there.spec(), areComparable(here, there)};
    if (!result.comparable) {
        const bool areLists =
            here.rank() == there.rank() && here.rank() > 0 && haveOneKind(here, there) &&
            std::equal(here.shape().begin() + 1, here.shape().end(), there.shape().begin() + 1);
        if (!areLists) return result;
        result.first = std::min(here.size(), there.size());
        forUnequal(here, there, result.first, stop, [&](const Unequal& pair) {
            if (!pair.isWithin(tolerance)) result.first = std::min(result.first, pair.element);
        });
        return result;
    }
    const std::optional<DType> grid = coarserFloat(here.dtype(), there.dtype());
    Index last = -1;
    forUnequal(here, there, here.size(), stop, [&](const Unequal& pair) {
        const bool finite = std::isfinite(pair.error);
        const double error = finite ? std::fabs(pair.error) : INFINITY;
        if (result.worst < 0 || error > result.largestAbsolute) result.worst = pair.element;
        result.largestAbsolute = std::max(result.largestAbsolute, error);
        result.largestRelative =
            std::max(result.largestRelative, finite ? error / std::fabs(pair.there) : error);
        const Exact steps =
            finite && grid ? placeAmongFloats(*grid, pair.here) - placeAmongFloats(*grid, pair.there) : error;
        result.largestUlp = std::max(result.largestUlp, static_cast<double>(std::fabs(steps)));
        if (pair.isWithin(tolerance) || pair.element == last) return;
        last = pair.element;
        if (result.count++ == 0) result.first = pair.element;
    });
    return result;
}

std::optional<Tensor> differenceMap(const Tensor& here, const Tensor& there, const Tolerance& tolerance,
                                    const std::stop_token& stop) {
    if (!areComparable(here, there)) return std::nullopt;
    const Buffer map = Buffer::zeros(checkedBytes(DType::Float32, here.shape()));
    forUnequal(here, there, here.size(), stop, [&](const Unequal& pair) {
        if (pair.isWithin(tolerance)) return;
        const float error = here.dtype() == DType::String ? 1 : static_cast<float>(pair.error);
        // A difference too small for float32 must still show.
        map.as<float>()[pair.element] = error == 0 ? std::copysign(FLT_TRUE_MIN, error) : error;
    });
    return Tensor(DType::Float32, here.shape(), map);
}

} // namespace loupe
