#include "engine/analysis/relations/class_maps.h"

#include <algorithm>

#include "engine/dataset/class_lists.h"

namespace loupe {
namespace {

ClassMap classTable(const std::vector<Index>& table, const std::string& from, const std::string& to) {
    const Tensor numbers = Tensor::ofNumbers(DType::Int64, {std::ssize(table)}, {table.begin(), table.end()});
    return {
        {.kind = "class-offset",
         .phrase = fmt::format("with COCO's {} turned into its {}", from, to),
         .because = "COCO has 80 classes, whose ids run to 90 with gaps. Models give indices, and COCO's "
                    "files hold ids.",
         .numbers = {{"from", from}, {"to", to}},
         .write =
             [numbers](StepWriter& writer, const Reference& x) {
                 const Reference indices = writer.apply("cast", x, {{"to", "int64"}});
                 return writer.add("gather", {{"x", writer.literal("class_table", numbers)}, {"y", indices}});
             }},
        fmt::format("numbers classes by COCO's {}, and not by its {}", to, from),
        [table](Index id) { return id >= 0 && id < std::ssize(table) ? table[id] : -1; }};
}

std::vector<ClassMap> makeUsualClassMaps() {
    std::vector<ClassMap> maps{classOffset(1), classOffset(-1)};
    for (const auto& [first, name] : {std::pair{1, "91 ids"}, {0, "90 ids counted from 0"}}) {
        std::vector<Index> ids, indices(cocoCategoryIds().back() + first, -1);
        for (const Index id : cocoCategoryIds()) {
            indices[id - 1 + first] = std::ssize(ids);
            ids.push_back(id - 1 + first);
        }
        maps.insert(maps.end(),
                    {classTable(ids, "80 indices", name), classTable(indices, name, "80 indices")});
    }
    return maps;
}

} // namespace

ClassMap classOffset(Index by) {
    const std::string way = fmt::format("{} {}", std::abs(by), by > 0 ? "higher" : "lower");
    return {
        {.kind = "class-offset",
         .phrase = "with each class number " + way,
         .because = std::abs(by) == 1
                        ? "One side counts a background class as 0, or counts its classes from 1."
                        : "One side reads its classes from other columns, or has more classes before them.",
         .numbers = {{"offset", by}},
         .write =
             [by](StepWriter& writer, const Reference& x) {
                 return writer.combine("add", writer.apply("cast", x, {{"to", "int64"}}),
                                       Tensor::scalar(DType::Int64, static_cast<double>(by)));
             }},
        "numbers each class " + way,
        [by](Index id) { return id + by; }};
}

const std::vector<ClassMap>& usualClassMaps() {
    static const std::vector<ClassMap> maps = makeUsualClassMaps();
    return maps;
}

} // namespace loupe
