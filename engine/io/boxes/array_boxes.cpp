#include "engine/io/boxes/array_boxes.h"

#include "engine/io/boxes/columns.h"
#include "engine/io/literal.h"
#include "engine/tensor/statistics.h"

namespace loupe::io {
namespace {

/// Presents one or more tensors as the columns of a grid.
class TensorGrid : public Grid {
public:
    explicit TensorGrid(Index rows) : rows_(rows) {}

    /// Adds `count` columns, whose rows lie one after another from element `first`.
    void add(const std::string& name, const Tensor& tensor, Index first, Index count) {
        for (Index k = 0; k < count; ++k) columns_.push_back({name, tensor, first + k, count});
    }

    std::size_t rows() const override { return rows_; }
    std::size_t columns() const override { return columns_.size(); }
    std::optional<double> number(std::size_t row, std::size_t column) const override {
        const Column& from = columns_[column];
        return isReal(from.tensor.dtype()) ? std::optional(from.tensor.number(from.at(row))) : std::nullopt;
    }
    std::string text(std::size_t row, std::size_t column) const override {
        return elementText(columns_[column].tensor, columns_[column].at(row));
    }
    std::string place(std::size_t row, std::size_t column) const override {
        const Column& from = columns_[column];
        return from.step == 1 ? fmt::format("{}[{}]", from.name, row)
                              : fmt::format("{}[{}, {}]", from.name, row, from.first % from.step);
    }

private:
    struct Column {
        std::string name;
        Tensor tensor;
        Index first;
        Index step;

        Index at(std::size_t row) const { return first + static_cast<Index>(row) * step; }
    };

    Index rows_;
    std::vector<Column> columns_;
};

/// Returns the shape as [batch, rows, columns], or nothing if the tensor cannot hold rows of boxes.
std::optional<std::array<Index, 3>> asBatchOfRows(const Tensor& tensor) {
    const Shape& shape = tensor.shape();
    if (!isReal(tensor.dtype()) || tensor.rank() < 2 || shape.back() < 4) return std::nullopt;
    const Index batch = elementCount(shape, 0, shape.size() - 2);
    if (batch == 0 || (tensor.rank() > 3 && batch != shape[0])) return std::nullopt;
    return std::array{batch, shape[shape.size() - 2], shape.back()};
}

BoxList boxesInRows(const Tensor& tensor, Source& source) {
    const auto extents = asBatchOfRows(tensor);
    if (!extents || (*extents)[2] > 1024) {
        fail("{} cannot be read as boxes, which need a row of four or more numbers for each",
             specText(tensor.spec()));
    }
    const auto [batch, rows, columns] = *extents;
    requireBoxCount(rows);
    Words batchNotes;
    const Index image = batch == 1 ? 0 : chooseInBatch(batch, batchNotes, source.options);
    TensorGrid grid(rows);
    grid.add("element ", tensor, image * rows * columns, columns);
    BoxList list = readUnnamedColumns(grid, {}, source);
    list.notes.insert(list.notes.end(), batchNotes.begin(), batchNotes.end());
    return list;
}

std::vector<Reading> rowReadings(const Tensor& tensor, Source& source) {
    const auto extents = asBatchOfRows(tensor);
    if (!extents || (*extents)[0] != 1 || (*extents)[2] > 7 || sizeOf(tensor.dtype()) == 1) return {};
    TensorGrid sample(std::min<Index>((*extents)[1], 1000));
    sample.add("element ", tensor, 0, (*extents)[2]);
    return unnamedColumnReadings(sample, source);
}

} // namespace

Index chooseInBatch(Index batch, Words& notes, FileOptions& options) {
    ImageList images;
    for (Index i = 0; i < std::min<Index>(batch, 1 << 16); ++i) images.add(std::to_string(i));
    const Index image = images.choose(options).value();
    if (batch > 1) notes.push_back(fmt::format("image {}, of a batch of {}", image, batch));
    return image;
}

LoadedFile finishArray(LoadedFile array, Source& source) {
    const FileOptions& options = source.options;
    const bool head = namesYoloHead(options);
    if (!head && !wantsBoxes(options)) {
        array.alternatives = rowReadings(array.tensor, source);
        for (Reading& reading : yoloHeadReadings(array.tensor, options))
            array.alternatives.push_back(std::move(reading));
        return array;
    }
    if (!head && !options.has("box_format") && !options.has("columns")) {
        std::vector<Reading> heads = yoloHeadReadings(array.tensor, options);
        if (!heads.empty() && rowReadings(array.tensor, source).empty()) {
            throw AmbiguousFile(
                "it looks like the raw output of a detector; set the option \"format\" to yolov5 or yolov8",
                std::move(heads));
        }
    }
    BoxList list = head ? readYoloHead(array.tensor, source) : boxesInRows(array.tensor, source);
    list.format = head ? fmt::format("{} in {}", list.format, array.format) : array.format;
    list.notes.push_back("from " + specText(array.tensor.spec()));
    list.notes.insert(list.notes.end(), array.notes.begin(), array.notes.end());
    LoadedFile boxes = finishBoxes(std::move(list), source);
    const Statistics range = statisticsOf(array.tensor);
    boxes.rangeOfArray = {range.lowest, range.highest};
    boxes.printed = array.printed;
    if (const DType stored = array.tensor.dtype(); isNarrowFloat(stored) && array.printed.isExact())
        boxes.printed.relative = std::ldexp(1, -infoOf(stored).fractionBits);
    return boxes;
}

std::optional<BoxList> boxesInArrays(const Words& names, const std::function<Tensor(std::size_t)>& read,
                                     Source& source) {
    Columns columns = columnsNamed(names);
    if (columns.box.empty() || !columns.clash.empty()) return std::nullopt;
    const std::size_t firstKey = columns.box[0];
    const Tensor first = read(firstKey);
    const bool whole = columns.box.size() == 1;
    std::optional<std::array<Index, 3>> extents =
        whole ? asBatchOfRows(first) : std::array<Index, 3>{1, first.size(), 1};
    if (whole && first.shape() == Shape{0}) extents = {1, 0, 4};
    const Index width = whole && !columns.angle && source.options.is("box_format", "cxcywha") ? 5 : 4;
    if (!extents || (whole && (*extents)[2] != width)) {
        if (!wantsBoxes(source.options)) return std::nullopt;
        fail("array {} is {}, but boxes are N×{}; set the option \"key\" to read it alone",
             excerpt(names[firstKey]), specText(first.spec()), width);
    }
    const Index batch = (*extents)[0];
    const Index rows = (*extents)[1];
    requireBoxCount(rows);
    Words batchNotes;
    const Index image = batch == 1 ? 0 : chooseInBatch(batch, batchNotes, source.options);

    TensorGrid grid(rows);
    const auto addColumn = [&](std::size_t key) {
        const Tensor tensor = key == firstKey ? first : read(key);
        if (tensor.size() != batch * rows) {
            fail("array {} is {}, but there are {}; it needs one value for each", excerpt(names[key]),
                 specText(tensor.spec()), counted(batch * rows, "box", "boxes"));
        }
        grid.add(names[key], tensor, image * rows, 1);
        return grid.columns() - 1;
    };
    if (whole) grid.add(names[firstKey], first, image * rows * width, width);
    for (std::size_t k = 0; k < 4 && !whole; ++k) addColumn(columns.box[k]);
    columns.box = {0, 1, 2, 3};
    if (columns.angle) columns.angle = addColumn(*columns.angle);
    if (width == 5) columns.angle = 4;
    if (columns.score) columns.score = addColumn(*columns.score);
    if (columns.classId) columns.classId = addColumn(*columns.classId);
    // "image" may be the picture itself, and "names" may have one entry for each class, not each box.
    columns.className.reset();
    if (columns.image && read(*columns.image).shape() == Shape{rows}) {
        columns.image = addColumn(*columns.image);
    } else {
        columns.image.reset();
    }

    BoxList list = readColumns(grid, columns, source);
    list.notes.insert(list.notes.end(), batchNotes.begin(), batchNotes.end());
    return list;
}

} // namespace loupe::io
