#include "engine/ops/top_k/ranking.h"

#include <algorithm>

#include "engine/op_api/declare.h"

namespace loupe::ops::top_k {
namespace {

template <class T>
void chooseInEachLine(const Context& context, const Ranking& r, const T* x, Index* indices) {
    const auto goesBefore = [&](const Entry<T>& a, const Entry<T>& b) { return a.goesBefore(b, r.largest); };
    context.forTiles(r.outer * r.inner, r.extent * Index{sizeof(Entry<T>)}, [&](Index begin, Index end) {
        std::vector<Entry<T>> entries(r.extent);
        for (Index line = begin; line < end; ++line) {
            const T* first = x + r.placeOf(line, 0);
            for (Index i = 0; i < r.extent; ++i) entries[i] = {first[i * r.inner], i};
            const auto cut = entries.begin() + r.k;
            std::nth_element(entries.begin(), cut, entries.end(), goesBefore);
            std::sort(entries.begin(), cut, goesBefore);
            Index* chosen = indices + line / r.inner * r.k * r.inner + line % r.inner;
            for (Index i = 0; i < r.k; ++i) chosen[i * r.inner] = entries[i].index;
        }
    });
}

} // namespace

Ranking rankingOf(const Attributes& attrs, DType dtype, const Shape& shape) {
    const std::size_t axis = checkedAxis(attrs.integer("axis"), static_cast<int>(shape.size()));
    const Index k = attrs.integer("k");
    if (k > shape[axis])
        fail("k is {}, but axis {} of x has only {}", k, axis, counted(shape[axis], "entry", "entries"));
    return {dtype,
            axis,
            elementCount(shape, 0, axis),
            shape[axis],
            elementCount(shape, axis + 1),
            k,
            attrs.flag("largest")};
}

DType rankedDTypeOf(DType dtype) {
    if (isFloat(dtype)) return dtype == DType::Float64 ? dtype : DType::Float32;
    return dtype == DType::UInt64 ? dtype : DType::Int64;
}

Buffer chooseIndices(const Context& context, const Ranking& ranking, const Buffer& x) {
    Buffer indices = allocateFor(DType::Int64, {ranking.outer, ranking.k, ranking.inner});
    if (ranking.outer * ranking.k * ranking.inner == 0) return indices;
    const auto choose = [&](const auto* values) {
        chooseInEachLine(context, ranking, values, indices.as<Index>());
    };
    switch (ranking.dtype) {
        case DType::Float32: choose(x.as<float>()); break;
        case DType::Float64: choose(x.as<double>()); break;
        case DType::UInt64: choose(x.as<std::uint64_t>()); break;
        default: choose(x.as<std::int64_t>());
    }
    return indices;
}

} // namespace loupe::ops::top_k
