#include "kernels/dilation.h"

#include <algorithm>

#include "kernels/cast.h"
#include "kernels/cpu/flat_dilation.h"
#include "kernels/cpu/scratch.h"
#include "kernels/cpu/streaming.h"
#include "kernels/cpu/window_search.h"
#include "kernels/error.h"

// Unless its filter is flat, every variant is rearranged into one search: a maximum of sums along consecutive
// lanes.
namespace loupe::cpu {
namespace {

constexpr Index vectorBytes = Buffer::slack;

/// The windows of output columns [begin, end) all hold tap columns [firstTap, endTap).
struct ColumnSpan {
    Index begin, end, firstTap, endTap;
};

std::vector<ColumnSpan> spansAlong(const WindowGeometry& g) {
    const WindowAxis& axis = g.columns;
    // Spans stay short enough that a huge filter can be cancelled between two of them.
    const Index longest = std::max<Index>(64, (Index{1} << 25) / (g.taps() * g.channels));
    std::vector<ColumnSpan> spans;
    for (Index column = 0; column < axis.output; ++column) {
        const auto tapsBefore = [&](Index limit) {
            return std::min(axis.taps,
                            divideUp(std::max<Index>(0, limit - axis.position(column, 0)), axis.dilation));
        };
        const Index first = axis.mirrored ? 0 : tapsBefore(0);
        const Index end = axis.mirrored ? axis.taps : tapsBefore(axis.input);
        if (spans.empty() || spans.back().firstTap != first || spans.back().endTap != end ||
            column - spans.back().begin == longest) {
            spans.push_back({column, column, first, end});
        }
        ++spans.back().end;
    }
    return spans;
}

/// Searches some of the channels. Stored and Lane are unsigned types that stand for the bits of an element.
template <class Stored, class Lane>
class Search {
public:
    Search(const DilationParams& params, WindowRun run, Index firstChannel)
        : params_(params),
          g_(params.geometry),
          run_(run),
          firstChannel_(firstChannel),
          spans_(spansAlong(g_)),
          flip_(static_cast<Stored>(flipFor(params, run.lanes))) {
        const WindowAxis& columns = g_.columns;
        shift_ = columns.mirrored ? columns.padding : 0;
        width_ = columns.mirrored ? (columns.output - 1) * columns.stride + columns.span() : columns.input;
        phaseWidth_ = divideUp(width_, columns.stride);
        rowLanes_ = std::min(columns.stride, width_) * phaseWidth_ * run.channels;
    }

    void run(const Context& context, const Buffer& x, const Buffer& filter, const DilationResult& result) {
        stageFilter(filter);
        stageImage(context, x);
        const Index rowWork = g_.columns.output * run_.channels * sizeof(Lane) * (2 + g_.taps() / 4);
        // Neighbouring rows read the same pixels, so a thread takes several.
        const Index rows = g_.batch * g_.rows.output;
        const Index band = std::clamp<Index>(rows / (16 * context.backend.threadCount()), 1, 16);
        context.forTiles(divideUp(rows, band), band * rowWork, [&](Index begin, Index end) {
            searchRows(context, begin * band, std::min(rows, end * band), result);
        });
    }

private:
    /// Narrow integers sit at the top of a lane, where they wrap as they would by themselves.
    static constexpr int lowBits = 8 * (sizeof(Lane) - sizeof(Stored));
    static Lane toLane(Stored value) { return static_cast<Lane>(Lane{value} << lowBits); }

    /// Columns are grouped by their remainder under the stride, so that what a tap reads is consecutive.
    Index laneOf(Index position) const {
        const Index column = position + shift_;
        const Index stride = g_.columns.stride;
        return (stride == 1 ? column : column % stride * phaseWidth_ + column / stride) * run_.channels;
    }

    bool canWin(const Stored* weights) const {
        return !std::all_of(weights, weights + run_.channels,
                            [&](Stored bits) { return neverWins(run_.lanes, bits); });
    }

    void stageFilter(const Buffer& filter) {
        weightsPerTap_ = run_.channels + vectorBytes / sizeof(Lane);
        // Adding -0 leaves every float as it was, either zero included.
        const Lane neutralWeight = isFloat(run_.lanes) ? toLane(Stored{1} << (8 * sizeof(Stored) - 1)) : 0;
        weights_ = Scratch<Lane>(params_.flat ? weightsPerTap_ : g_.taps() * weightsPerTap_);
        std::ranges::fill(weights_, neutralWeight);
        for (Index tap = 0; tap < g_.taps(); ++tap) {
            const Index entry = g_.reorder(tap) * g_.channels + firstChannel_;
            enabled_.push_back(params_.flat ? filter.as<std::uint8_t>()[entry] != 0
                                            : canWin(filter.as<Stored>() + entry));
            for (Index i = 0; i < weightsPerTap_ && !params_.flat; ++i) {
                weights_[tap * weightsPerTap_ + i] = toLane(filter.as<Stored>()[entry + i % run_.channels]);
            }
        }
    }

    void stageImage(const Context& context, const Buffer& x) {
        const WindowAxis& columns = g_.columns;
        const bool inOrder = columns.stride == 1 && !columns.mirrored && run_.channels == g_.channels;
        if (inOrder && flip_ == 0 && lowBits == 0) {
            image_ = x;
            return;
        }
        const Index rows = g_.batch * g_.rows.input;
        image_ = Buffer::allocate(rows * rowLanes_ * sizeof(Lane));
        context.forTiles(rows, 2 * rowLanes_ * sizeof(Lane), [&](Index begin, Index end) {
            const auto stage = [flip = flip_](const Stored* from, Lane* to, Index count) {
                for (Index i = 0; i < count; ++i) to[i] = toLane(from[i] ^ flip);
            };
            for (Index row = begin; row < end; ++row) {
                const Stored* from = x.as<Stored>() + row * columns.input * g_.channels + firstChannel_;
                Lane* to = image_.as<Lane>() + row * rowLanes_;
                if (inOrder) stage(from, to, rowLanes_);
                for (Index position = -shift_; position < width_ - shift_ && !inOrder; ++position) {
                    stage(from + columns.source(position) * g_.channels, to + laneOf(position),
                          run_.channels);
                }
            }
        });
    }

    void collectTaps(Index row, const ColumnSpan& span, std::vector<Tap>& taps) const {
        taps.clear();
        for (Index i = 0; i < g_.rows.taps; ++i) {
            const Index y = g_.rows.source(g_.rows.position(row % g_.rows.output, i));
            if (y < 0) continue;
            const Lane* pixels = image_.as<Lane>() + (row / g_.rows.output * g_.rows.input + y) * rowLanes_;
            for (Index j = span.firstTap; j < span.endTap; ++j) {
                const Index tap = i * g_.columns.taps + j;
                if (!enabled_[tap]) continue;
                taps.push_back({pixels + laneOf(g_.columns.position(span.begin, j)),
                                weights_.data() + (params_.flat ? 0 : tap * weightsPerTap_),
                                static_cast<std::int32_t>(g_.reorder(tap))});
            }
        }
    }

    template <class Out>
    void storeRow(Index row, const Lane* lanes, const Buffer& target, int shift, Out flip) const {
        Out* out = target.as<Out>() + row * g_.columns.output * g_.channels + firstChannel_;
        const Index count = g_.columns.output * run_.channels;
        if (run_.channels == g_.channels && sizeof(Out) == sizeof(Lane) && flip == 0) {
            copyToResult(out, lanes, count * sizeof(Out), isStreamed(target));
        } else if (run_.channels == g_.channels) {
            for (Index i = 0; i < count; ++i) out[i] = static_cast<Out>(lanes[i] >> shift) ^ flip;
        } else {
            for (Index i = 0; i < count; ++i)
                out[i * g_.channels] = static_cast<Out>(lanes[i] >> shift) ^ flip;
        }
    }

    void searchRows(const Context& context, Index begin, Index end, const DilationResult& result) const {
        const Index scratchLanes = g_.columns.output * run_.channels + vectorBytes / sizeof(Lane);
        const Buffer scratch = Buffer::allocate((params_.wantsWinners ? 3 : 1) * scratchLanes * sizeof(Lane));
        Lane* values = scratch.as<Lane>();
        std::vector<Tap> taps;
        WindowRun run = run_;
        for (Index row = begin; row < end; ++row) {
            // Spans go left to right, so that each overwrites what the one before wrote past its end.
            for (const ColumnSpan& span : spans_) {
                throwIfCancelled(context.stop);
                collectTaps(row, span, taps);
                Lane* first = values + span.begin * run.channels;
                run.taps = taps;
                run.count = (span.end - span.begin) * run.channels;
                run.values = first;
                run.winners = params_.wantsWinners ? first + scratchLanes : nullptr;
                run.ties = result.ties ? first + 2 * scratchLanes : nullptr;
                searchWindows(run);
            }
            storeRow<Stored>(row, values, result.values, lowBits, flip_);
            if (result.winners) storeRow<std::uint32_t>(row, values + scratchLanes, result.winners, 0, 0);
            if (result.ties) storeRow<std::uint32_t>(row, values + 2 * scratchLanes, result.ties, 0, 0);
        }
    }

    const DilationParams& params_;
    const WindowGeometry& g_;
    WindowRun run_;
    Index firstChannel_;
    std::vector<ColumnSpan> spans_;
    Stored flip_;
    Index shift_, width_, phaseWidth_, rowLanes_;
    Buffer image_;
    Scratch<Lane> weights_;
    Index weightsPerTap_ = 0;
    std::vector<std::uint8_t> enabled_;
};

bool masksDifferByChannel(const DilationParams& params, const Buffer& filter) {
    const Index channels = params.geometry.channels;
    const auto* mask = filter.as<std::uint8_t>();
    for (Index entry = 0; params.flat && entry < params.geometry.taps() * channels; ++entry) {
        if (mask[entry] != mask[entry - entry % channels]) return true;
    }
    return false;
}

template <class Stored, class Lane>
DilationResult searchChannels(const Context& context, const DilationParams& params, WindowRun run,
                              const Buffer& x, const Buffer& filter) {
    const Index count = params.geometry.outputCount();
    DilationResult result{Buffer::allocate(count * sizeof(Stored))};
    if (params.wantsWinners) result.winners = Buffer::allocate(count * sizeof(std::int32_t));
    if (params.wantsWinners && params.wantsTies) result.ties = Buffer::allocate(count * sizeof(std::int32_t));
    if (count == 0) return result;
    if (const std::optional<FlatFilter> flat = asFlat(params, run.lanes, filter)) {
        dilateFlat(context, params, run.lanes, *flat, x, result.values);
        return result;
    }
    run.start = params.start;
    run.channels = masksDifferByChannel(params, filter) ? 1 : params.geometry.channels;
    for (Index first = 0; first < params.geometry.channels; first += run.channels) {
        Search<Stored, Lane>(params, run, first).run(context, x, filter, result);
    }
    return result;
}

DilationResult dilateNarrowFloats(const Context& context, const DilationParams& params, const Buffer& x,
                                  const Buffer& filter) {
    const auto convert = [&](const Buffer& buffer, DType from, DType to) {
        return cast(context, {from, to, static_cast<Index>(buffer.bytes()) / sizeOf(from)}, buffer);
    };
    const WindowRun run{DType::Float32, params.flat ? 0 : 23 - infoOf(params.dtype).fractionBits,
                        static_cast<float>(highestOf(params.dtype))};
    DilationResult result = searchChannels<std::uint32_t, std::uint32_t>(
        context, params, run, convert(x, params.dtype, DType::Float32),
        params.flat ? filter : convert(filter, params.dtype, DType::Float32));
    result.values = convert(result.values, DType::Float32, params.dtype);
    return result;
}

} // namespace

DilationResult dilate(const Context& context, const DilationParams& given, const Buffer& x,
                      const Buffer& filter) {
    using std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t;
    DilationParams params = given;
    params.geometry.columns.mirrored &= params.geometry.columns.input > 0;
    const DType dtype = params.dtype;
    if (isNarrowFloat(dtype)) return dilateNarrowFloats(context, params, x, filter);
    switch (sizeOf(dtype)) {
        case 1:
            return params.wantsWinners
                       ? searchChannels<uint8_t, uint32_t>(context, params, {DType::Int32}, x, filter)
                       : searchChannels<uint8_t, uint8_t>(context, params, {DType::UInt8}, x, filter);
        case 2:
            return params.wantsWinners
                       ? searchChannels<uint16_t, uint32_t>(context, params, {DType::Int32}, x, filter)
                       : searchChannels<uint16_t, uint16_t>(context, params, {DType::Int16}, x, filter);
        case 4:
            return searchChannels<uint32_t, uint32_t>(context, params,
                                                      {isFloat(dtype) ? dtype : DType::Int32}, x, filter);
        default:
            return searchChannels<uint64_t, uint64_t>(context, params,
                                                      {isFloat(dtype) ? dtype : DType::Int64}, x, filter);
    }
}

} // namespace loupe::cpu
