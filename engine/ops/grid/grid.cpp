#include "engine/analysis/explain/why_context.h"
#include "engine/op_api/declare.h"

namespace loupe::ops::grid {
namespace {

struct Anchor {
    Index level, stride, row, column, number;
};

/// This lists the rows of a head, level by level.
class Anchors {
public:
    Anchors(const Attributes& attrs, const Shape& image)
        : strides_(attrs.integers("strides")),
          perCell_(attrs.integer("anchors")),
          adjacent_(attrs.is("anchor_order", "by_cell")),
          image_(image) {
        if (image.size() != 3)
            fail("x must be an image of rows, columns and channels, got {}", shapeText(image));
        checkedBytes(DType::Bool, {image[0], image[1], perCell_, std::ssize(strides_)});
        if (attrs.has("sizes") && std::ssize(attrs.numbers("sizes")) != 2 * perCell_ * std::ssize(strides_))
            fail("sizes must hold a width and a height for each of {}",
                 counted(perCell_ * std::ssize(strides_), "anchor"));
    }

    Index count() const {
        Index total = 0;
        for (const Index stride : strides_) total += cellsAt(stride) * perCell_;
        return total;
    }
    Anchor operator[](Index row) const {
        Index level = 0;
        while (row >= cellsAt(strides_[level]) * perCell_) row -= cellsAt(strides_[level++]) * perCell_;
        const Index stride = strides_[level], cells = cellsAt(stride), columns = divideUp(image_[1], stride);
        const Index cell = adjacent_ ? row / perCell_ : row % cells;
        return {level, stride, cell / columns, cell % columns, adjacent_ ? row % perCell_ : row / cells};
    }

private:
    Index cellsAt(Index stride) const { return divideUp(image_[0], stride) * divideUp(image_[1], stride); }

    Shape strides_;
    Index perCell_;
    bool adjacent_;
    Shape image_;
};

void run(Call& call) {
    call.launcher.handOver("the host already knows the shape");
    const Anchors anchors(call.attrs, call.input("x").shape());
    const Index count = anchors.count(), perCell = call.attrs.integer("anchors");
    const auto offset = static_cast<float>(call.attrs.number("offset"));
    const std::vector<double> given =
        call.attrs.has("sizes") ? call.attrs.numbers("sizes") : std::vector<double>{};
    const Buffer cells = allocateFor(DType::Float32, {count, 2}),
                 strides = allocateFor(DType::Float32, {count, 1}),
                 sizes = allocateFor(DType::Float32, {count, 2});
    for (Index i = 0; i < count; ++i) {
        const Anchor anchor = anchors[i];
        const float stride = strides.as<float>()[i] = static_cast<float>(anchor.stride);
        for (const Index side : {0, 1}) {
            cells.as<float>()[2 * i + side] =
                static_cast<float>(side == 0 ? anchor.column : anchor.row) + offset;
            sizes.as<float>()[2 * i + side] =
                given.empty()
                    ? stride
                    : static_cast<float>(given[2 * (anchor.level * perCell + anchor.number) + side]);
        }
    }
    call.set({DType::Float32, {count, 2}, cells});
    call.set("stride", {DType::Float32, {count, 1}, strides});
    call.set("size", {DType::Float32, {count, 2}, sizes});
}

void explainRow(WhyContext& context) {
    const Anchor anchor = Anchors(context.attrs(), context.input("x").shape())[context.at()[0]];
    context.say("Row {} is anchor {} of the cell in column {} and row {}, at stride {}.", context.at()[0],
                anchor.number, anchor.column, anchor.row, anchor.stride);
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.push_back({
        .name = "grid",
        .title = "Grid of cells",
        .group = "Model",
        .summary = "The column and row of the cell that each row of a detector's head belongs to.",
        .details = "The result is float32 [N,2]. Each stride has ceil(side / stride) cells a side, in "
                   "row-major order.",
        .ports = {{"x", "The fitted photo, HWC. Its values are not read."}},
        .attributes =
            {integersAttribute("strides", "Strides", std::vector<double>{8, 16, 32}, {1, 4096},
                               {1, 2, 3, 4, 5, 6},
                               "The side of a cell in pixels, for each level in the head's order."),
             numberAttribute("offset", "Offset", 0.0, {-1, 1}, Range{-0.5, 0.5},
                             "It is added to each column and row: 0.5 gives the cells' centres."),
             rare(integerAttribute("anchors", "Anchors a cell", 1, {1, 64}, "How many rows a cell has.")),
             rare(choiceAttribute("anchor_order", "Rows run", "by_cell", {{"by_cell"}, {"by_anchor"}},
                                  "by_cell keeps a cell's rows together, and by_anchor runs through a "
                                  "level's cells once for each anchor.")),
             attributeOf(AttributeType::Numbers, "sizes", "Anchor sizes", Unset{"the stride"},
                         "The width and height in pixels of each anchor, level by level.")},
        .extraOutputs = {{"stride", "float32 [N,1]: each row's stride."},
                         {"size", "float32 [N,2]: the width and height of each row's anchor."}},
        .infer =
            [](const Attributes& attrs, const InputSpecs& inputs) {
                return TensorSpec{DType::Float32, {Anchors(attrs, inputs.at("x").shape).count(), 2}};
            },
        .run = run,
        .role = OpRole::ReadsShape,
        .why = {.explain = explainRow},
        .diagnose = {.clauses = {{"offset", "adds {} to each cell's column and row"}},
                     .likelyValues = {{"offset", {"0", "0.5", "-0.5"}}}},
        .shrink = {.linkAxes = [](AxisLinks&, const Step&) {}},
    });
}

} // namespace loupe::ops::grid
