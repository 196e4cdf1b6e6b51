#include "kernels/cpu/flat_dilation.h"

#include <algorithm>

#include "kernels/cpu/row_maxima.h"
#include "kernels/cpu/streaming.h"
#include "kernels/error.h"

// Each input row gives a table of maxima for every length of run, each table from a shorter one (Urbach and
// Wilkinson). A rectangle then needs three more passes whatever its height (van Herk, Gil and Werman), and
// any other shape one for each run. Maxima go along rows first and in order, so of 0 and -0 the first one
// wins.
namespace loupe::cpu {
namespace {

/// One pass combines up to this many shifts of a table.
constexpr Index fanIn = 4;

Index roundUpToCacheLines(Index bytes) {
    return divideUp(bytes, 64) * 64;
}

/// Every tile of one dilation shares this plan.
struct Plan {
    Plan(const DilationParams& params, DType lanes, const FlatFilter& filter)
        : g(params.geometry),
          runs(filter.runs),
          loops(rowLoopsFor(lanes)),
          laneBytes(sizeOf(lanes)),
          pixelBytes(g.channels * laneBytes),
          isSeparable(filter.isRectangle() && g.rows.dilation == 1),
          top(runs.front().row * g.rows.dilation),
          height(runs.back().row * g.rows.dilation - top + 1),
          staging(stagingFor(params, lanes, filter)) {
        rowsAtOnce = isSeparable ? 1 : std::min<Index>(height, 6);
        std::vector<Index> wanted;
        for (const FlatFilter::Run& run : runs) wanted.push_back(run.length);
        std::ranges::sort(wanted);
        for (const Index length : wanted) {
            while (lengths.back() < length) lengths.push_back(std::min(length, fanIn * lengths.back()));
        }
        for (const FlatFilter::Run& run : runs)
            tableOfRun.push_back(std::ranges::lower_bound(lengths, run.length) - lengths.begin());
    }

    const WindowGeometry& g;
    const std::vector<FlatFilter::Run>& runs;
    RowLoops loops;
    Index laneBytes, pixelBytes;
    bool isSeparable;
    /// These span a window's rows from its first run to its last.
    Index top, height;
    Staging staging;
    /// Each table holds the maxima of runs of one of these lengths, which rise. The first table is the staged
    /// row.
    std::vector<Index> lengths{1};
    std::vector<Index> tableOfRun;
    /// So many input rows have their tables at a time, so that an output row is read and written less often.
    Index rowsAtOnce = 1;
};

/// An area is a rectangle of one image's output.
struct Area {
    Index image, firstRow, rows, firstColumn, columns;
};

/// Streams the input rows that an area needs. They are numbered from 0, so output row r reads [r, r +
/// height).
class Tile {
public:
    Tile(const Plan& plan, const Area& area, const Buffer& x, const Buffer& values)
        : plan_(plan),
          g_(plan.g),
          area_(area),
          x_(x),
          values_(values),
          width_(area.columns + g_.columns.span() - 1),
          bytes_(area.columns * plan.pixelBytes),
          tablePitch_(roundUpToCacheLines(width_ * plan.pixelBytes) + 64),
          ringPitch_(roundUpToCacheLines(bytes_) + 64),
          ringRows_(plan.isSeparable ? plan.height : std::min(plan.height + plan.rowsAtOnce, area.rows)),
          tables_(Buffer::zeros((plan.lengths.size() * plan.rowsAtOnce + 1) * tablePitch_)),
          ring_(Buffer::allocate((ringRows_ + 2) * ringPitch_)) {
        std::memcpy(outside(), &plan.staging.start, plan.laneBytes);
        for (Index done = plan.laneBytes; done < tablePitch_; done *= 2)
            std::memcpy(outside() + done, outside(), std::min(done, tablePitch_ - done));
        for (Index row = 0; row < plan.rowsAtOnce; ++row) std::memcpy(table(0, row), outside(), tablePitch_);
    }

    void run(const Context& context) {
        const Index last = std::ssize(plan_.lengths) - 1;
        const Index rows = area_.rows + plan_.height - 1;
        for (Index row = 0; row < rows; ++row) {
            throwIfCancelled(context.stop);
            stage(row);
            const Index done = row - plan_.height + 1;
            upcoming_ = {done >= 0 && !isStreamed(values_) ? outputRow(done) : nullptr,
                         firstPixelOf(row + 1)};
            for (Index index = 1; index <= last - (plan_.isSeparable ? 1 : 0); ++index) {
                const Index positions = width_ - (plan_.lengths[index] - 1) * g_.columns.dilation;
                combine(table(index - 1, row), index - 1, 0, plan_.lengths[index], table(index, row),
                        positions * plan_.pixelBytes);
            }
            if (plan_.isSeparable) {
                const FlatFilter::Run& run = plan_.runs.front();
                const Index from = std::max<Index>(0, last - 1);
                combine(table(from, row), from, run.first, run.length, ring(row), bytes_);
                slideDown(row);
            } else if ((row + 1) % plan_.rowsAtOnce == 0 || row + 1 == rows) {
                addRuns(row - row % plan_.rowsAtOnce, row + 1);
            }
        }
    }

private:
    char* table(Index index, Index row) const {
        return tables_.as<char>() +
               (1 + row % plan_.rowsAtOnce * std::ssize(plan_.lengths) + index) * tablePitch_;
    }
    /// Returns a row filled with the maximum's starting value, which stands for pixels outside the image.
    char* outside() const { return tables_.as<char>(); }
    char* ring(Index row) const { return ring_.as<char>() + row % ringRows_ * ringPitch_; }
    Index tapBytes() const { return g_.columns.dilation * plan_.pixelBytes; }

    char* outputRow(Index row) const {
        const Index pixel = (area_.image * g_.rows.output + area_.firstRow + row) * g_.columns.output;
        return values_.as<char>() + (pixel + area_.firstColumn) * plan_.pixelBytes;
    }
    /// Returns null for a row outside the image.
    const char* inputRow(Index row) const {
        const Index y = g_.rows.source(g_.rows.position(area_.firstRow + row, 0) + plan_.top);
        return y < 0
                   ? nullptr
                   : x_.as<char>() + (area_.image * g_.rows.input + y) * g_.columns.input * plan_.pixelBytes;
    }
    const char* firstPixelOf(Index row) const {
        const Index column =
            std::clamp<Index>(g_.columns.position(area_.firstColumn, 0), 0, g_.columns.input);
        return inputRow(row) ? inputRow(row) + column * plan_.pixelBytes : nullptr;
    }

    void pass(std::span<const char* const> sources, std::uint64_t flip, char* target, Index bytes) {
        plan_.loops.maximum(sources, flip, target, bytes, upcoming_[0]);
        upcoming_ = {upcoming_[1], nullptr};
    }
    void maximum(std::initializer_list<const char*> sources, char* target) {
        pass({sources.begin(), sources.size()}, 0, target, roundUpToCacheLines(bytes_));
    }
    void finish(std::span<const char* const> sources, Index row) {
        if (!isStreamed(values_)) return pass(sources, plan_.staging.flip, outputRow(row), bytes_);
        char* finished = ring_.as<char>() + (ringRows_ + 1) * ringPitch_;
        pass(sources, plan_.staging.flip, finished, roundUpToCacheLines(bytes_));
        copyToResult(outputRow(row), finished, bytes_, true);
    }

    void stage(Index row) const {
        const WindowAxis& columns = g_.columns;
        const char* pixels = inputRow(row);
        char* staged = table(0, row);
        if (!pixels) {
            std::memcpy(staged, outside(), tablePitch_);
            return;
        }
        const Index left = columns.position(area_.firstColumn, 0);
        const auto stageFrom = [&](Index column, Index place, Index count) {
            plan_.loops.stage(plan_.staging, pixels + column * plan_.pixelBytes,
                              staged + place * plan_.pixelBytes, count * plan_.pixelBytes);
        };
        const Index begin = std::clamp<Index>(-left, 0, width_);
        const Index end = std::clamp(columns.input - left, begin, width_);
        if (begin < end) stageFrom(left + begin, begin, end - begin);
        if (!columns.mirrored) return;
        for (Index place = 0; place < begin; ++place) stageFrom(columns.source(left + place), place, 1);
        for (Index place = end; place < width_; ++place) stageFrom(columns.source(left + place), place, 1);
    }

    /// Writes the maxima of `length` taps from tap `first` on, out of a table of shorter runs, which may
    /// overlap.
    void combine(const char* shorter, Index from, Index first, Index length, char* target, Index bytes) {
        const Index part = plan_.lengths[from];
        std::array<const char*, fanIn> sources;
        std::size_t count = 0;
        for (Index tap = 0; tap < length; tap += part)
            sources[count++] = shorter + (first + std::min(tap, length - part)) * tapBytes();
        pass({sources.data(), count}, 0, target, roundUpToCacheLines(bytes));
    }

    /// For a rectangular filter, finishes the output row whose window ends at this row.
    void slideDown(Index row) {
        const Index height = plan_.height;
        const Index first = row - height + 1;
        if (first < 0) return;
        if (height <= fanIn + 1) {
            std::array<const char*, fanIn + 1> sources;
            for (Index i = 0; i < height; ++i) sources[i] = ring(first + i);
            return finish({sources.data(), static_cast<std::size_t>(height)}, first);
        }
        // Rows come in blocks of the height. A window is the end of one block and the start of the next.
        char* start = ring_.as<char>() + ringRows_ * ringPitch_;
        const Index place = row % height;
        if (place == height - 1) {
            for (Index i = row - 1; i >= first; --i) maximum({ring(i), ring(i + 1)}, ring(i));
            return finish(std::array<const char*, 1>{ring(first)}, first);
        }
        maximum({place == 0 ? outside() : start, ring(row)}, start);
        finish(std::array<const char*, 2>{ring(first), start}, first);
    }

    /// Offers the runs in rows [begin, end) to each output row whose window has some of them.
    void addRuns(Index begin, Index end) {
        const auto rowOf = [&](const FlatFilter::Run& run) { return run.row * g_.rows.dilation - plan_.top; };
        const auto& runs = plan_.runs;
        // Both move back through the runs as the output moves down.
        auto first = runs.end(), last = runs.end();
        const Index slot = begin % plan_.rowsAtOnce - begin, tables = std::ssize(plan_.lengths);
        for (Index output = std::max<Index>(0, begin - plan_.height + 1); output < std::min(end, area_.rows);
             ++output) {
            while (first != runs.begin() && output + rowOf(first[-1]) >= begin) --first;
            while (last != runs.begin() && output + rowOf(last[-1]) >= end) --last;
            if (first == last) continue;
            char* partial = ring(output);
            sources_.assign(first == runs.begin() ? 0 : 1, partial);
            for (auto run = first; run != last; ++run)
                sources_.push_back(
                    tables_.as<char>() +
                    (1 + (slot + output + rowOf(*run)) * tables + plan_.tableOfRun[run - runs.begin()]) *
                        tablePitch_ +
                    run->first * tapBytes());
            if (last == runs.end()) {
                finish(sources_, output);
            } else {
                pass(sources_, 0, partial, roundUpToCacheLines(bytes_));
            }
        }
    }

    const Plan& plan_;
    const WindowGeometry& g_;
    Area area_;
    const Buffer& x_;
    const Buffer& values_;
    /// `width_` counts the input positions in a row, and `bytes_` is the size of an output row.
    Index width_, bytes_;
    Index tablePitch_, ringPitch_, ringRows_;

    Buffer tables_;
    /// This holds a rectangle's rows of maxima, or else the outputs that are under way, and then two spare
    /// rows.
    Buffer ring_;
    std::vector<const char*> sources_;
    /// The next passes prefetch these: the output row that is about to be written, and the next input row.
    std::array<const char*, 2> upcoming_{};
};

} // namespace

void dilateFlat(const Context& context, const DilationParams& params, DType lanes, const FlatFilter& filter,
                const Buffer& x, const Buffer& values) {
    if (filter.taps() <= 9 && (isStreamed(values) || !filter.isRectangle()))
        return dilateFewTaps(context, params, lanes, filter, x, values);
    const Plan plan(params, lanes, filter);
    const WindowGeometry& g = params.geometry;
    // A tile's rows fit the second-level cache, unless its margins would then outweigh it.
    const Index rowBytes =
        std::min<Index>(8 << 10, (384 << 10) / (plan.height + plan.rowsAtOnce * std::ssize(plan.lengths)));
    const Index strips =
        divideUp(g.columns.output, std::max(rowBytes / plan.pixelBytes, 2 * g.columns.span()));
    const Index columns = divideUp(g.columns.output, strips);
    const Index bandsWanted = divideUp(4 * context.backend.threadCount(), strips * g.batch);
    const Index bands = std::clamp<Index>(g.rows.output / (4 * plan.height), 1, bandsWanted);
    const Index rows = divideUp(g.rows.output, bands);

    context.forTiles(g.batch * bands * strips, 2 * rows * columns * plan.pixelBytes,
                     [&](Index begin, Index end) {
                         for (Index tile = begin; tile < end; ++tile) {
                             const Index row = tile / strips % bands * rows, column = tile % strips * columns;
                             const Area area{tile / strips / bands, row, std::min(rows, g.rows.output - row),
                                             column, std::min(columns, g.columns.output - column)};
                             if (area.rows > 0 && area.columns > 0) Tile(plan, area, x, values).run(context);
                         }
                     });
}

} // namespace loupe::cpu
