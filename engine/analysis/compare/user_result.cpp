#include "engine/analysis/compare/user_result.h"

#include <algorithm>
#include <cmath>

#include "engine/analysis/compare/result_file.h"
#include "engine/io/text/cells.h"
#include "engine/tensor/statistics.h"

namespace loupe {
namespace {

std::vector<double> numbersOf(const Tensor& tensor) {
    std::vector<double> numbers(tensor.size());
    readNumbers(tensor, 0, 1, numbers);
    return numbers;
}

const Step* keepingStep(const Experiment& experiment, const Reference& reference) {
    const Step* step = experiment.findStep(reference.name);
    const bool isKept =
        reference.output.empty() || reference.output == "boxes" || reference.output == "scores";
    return hasRole(step, OpRole::KeepsBoxes) && isKept ? step : nullptr;
}

/// Returns the coarsest decimal place that every number is a multiple of, or 0.
double decimalStepOf(const KeptBoxList& boxes, std::string_view format) {
    for (const double step : {1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6}) {
        const auto isOnGrid = [&](double number) {
            return !(std::fabs(std::remainder(number, step)) > 2.5e-7 * std::fabs(number) + 1e-12);
        };
        if (std::ranges::all_of(boxes, [&](const KeptBox& box) {
                return std::ranges::all_of(writtenAs(box.corners, format), isOnGrid);
            }))
            return step;
    }
    return 0;
}

Tensor inFallingOrder(const Tensor& tensor) {
    std::vector<double> numbers = numbersOf(tensor);
    std::ranges::sort(numbers, std::greater{},
                      [](double number) { return std::isnan(number) ? INFINITY : number; });
    while (!numbers.empty() && numbers.back() == 0) numbers.pop_back();
    return Tensor::ofNumbers(DType::Float32, {std::ssize(numbers)}, numbers);
}

/// These numbers may name the kept boxes. Each way to read them adds the readings that fit.
struct IndexList {
    const Tensor& list;
    const Tensor& scores;
    const bool stepPads;
    std::vector<UserResult::BoxReading>& readings;
    const std::vector<double> numbers = numbersOf(list);
    const bool allWhole = std::ranges::all_of(numbers, isWhole);
    /// Axes of extent 1 do not count.
    const std::size_t longAxes = squeezed(list.shape()).size();

    void add(const std::vector<Index>& places, bool isPlain) const {
        UserResult::BoxReading& reading = readings.emplace_back(UserResult::BoxReading{.isPlain = isPlain});
        for (const Index place : places) reading.boxes.push_back({place < scores.size() ? place : -1});
    }

    /// Reads a flag for each box, and returns whether the list can be nothing else.
    bool readAsMask() const {
        const bool isBool = list.dtype() == DType::Bool;
        const auto isFlag = [](double number) { return number == 0 || number == 1; };
        if (list.size() != scores.size() || !std::ranges::all_of(numbers, isFlag) ||
            (!isBool && list.size() <= 2))
            return false;
        std::vector<Index> places;
        for (Index i = 0; i < list.size(); ++i) {
            if (numbers[i] == 1) places.push_back(i);
        }
        if (!stepPads || isBool) add(places, false);
        // Ones and zeros may also be box 1, box 0 and padding.
        return !stepPads && (isBool || places.size() > 1 || numbers[0] == 0);
    }

    /// Reads ONNX's rows of batch, class and box, and returns whether the list can be nothing else.
    bool readAsRows() const {
        const bool batched = scores.rank() == 3;
        if (!allWhole || list.rank() < (batched ? 1 : 2) || list.shape().back() != 3) return false;
        const Shape extents = batched ? scores.shape() : Shape{1, maxElements, scores.size()};
        std::vector<Index> places;
        bool fits = true;
        for (auto row = numbers.begin(); row != numbers.end(); row += 3) {
            const Shape at(row, row + 3);
            if (at[2] < 0) continue;
            const bool inside =
                at[0] >= 0 && at[0] < extents[0] && at[1] >= 0 && at[1] < extents[1] && at[2] < extents[2];
            fits = fits && inside;
            places.push_back(!inside ? -1 : batched ? flatIndex(extents, at) : at[2]);
        }
        // One row of three is more likely three indices.
        const bool certain = batched || longAxes > 1;
        if (certain || (fits && numbers[1] == 0)) add(places, batched);
        return certain;
    }

    /// Reads indices, perhaps each beside its score, and perhaps padded with -1 or 0.
    void readAsList() const {
        const bool hasScores = list.rank() > 1 && list.shape().back() == 2 && (longAxes == 2 || !allWhole);
        if (longAxes > 1 && !hasScores && list.size() > 0) return;
        std::vector<Index> places;
        for (std::size_t i = 0; i < numbers.size(); i += hasScores ? 2 : 1) {
            if (!isWhole(numbers[i])) return;
            places.push_back(static_cast<Index>(numbers[i]));
        }
        const std::size_t given = places.size();
        while (!places.empty() && places.back() < 0) places.pop_back();
        const bool paddedOtherwise = places.size() < given;
        std::size_t zeros = 0;
        for (; !paddedOtherwise && !places.empty() && places.back() == 0; ++zeros) places.pop_back();
        // Of the zeros at the end, the first may be box 0 itself; a lone one is, unless the step pads.
        const bool mayBeBoxZero = zeros > 0 && std::ranges::count(places, 0) == 0;
        if (!mayBeBoxZero || zeros > 1 || stepPads) add(places, zeros == 0 || stepPads);
        places.push_back(0);
        if (mayBeBoxZero) add(places, zeros == 1 || stepPads);
    }
};

} // namespace

std::vector<Reference> UserResult::needs(const Experiment& experiment, const Reference& reference) {
    const Step* step = keepingStep(experiment, reference);
    if (!step) return {reference};
    std::vector<Reference> references = keptBoxReferences(*step);
    references.push_back({step->name, "scores"});
    if (step->inputs.contains("boxes")) references.push_back(step->inputs.at("boxes"));
    return references;
}

UserResult::UserResult(const Source& source, const Experiment& experiment, const Reference& reference,
                       const RunResult& ours, const Tolerance& allowed, std::stop_token stop)
    : tolerance(allowed), subject_(reference), stop_(std::move(stop)) {
    const Tensor& own = requireTensor(experiment, ours, reference);
    const LoadedFile file = loadResult(source, stop_);
    const bool isBoxFile = file.kind == FileKind::Boxes;
    const std::optional<Tensor> table = isBoxFile ? asTable(source, stop_) : std::nullopt;
    tensor_ = file.tensor;
    if (const Step* step = keepingStep(experiment, reference)) nms_ = *step;

    if (isBoxFile && reference.output == "scores") {
        tensor_ = table && squeezed(table->shape()).size() < 2 && !file.hasScores ? *table : file.scores;
    } else if (isBoxFile && reference.output == "classes") {
        tensor_ = file.classes;
    } else if (!nms_ && table && (own.rank() == 0 || own.shape().back() != 4)) {
        tensor_ = *table;
    } else if (nms_ && reference.output != "scores" && isReal(tensor_.dtype())) {
        const Tensor& scores = ours.tensors.at(nms_->inputs.at("scores"));
        format_ = transformOf(*nms_).keptFormat;
        const bool pads = opOf(*nms_).boxes.pads(attributesOf(*nms_));
        if (isBoxFile) tensor_ = keptRowsOf(source, stop_).value_or(tensor_);
        if (!isBoxFile && reference.output.empty()) readIndices(tensor_, scores, pads);
        readCoordinates(tensor_, isBoxFile ? "xyxy" : format_);
        if (table) readIndices(*table, scores, pads);
        if (readings_.empty()) readIndices(tensor_, scores, pads);
        if (readings_.empty() && squeezed(tensor_.shape()).size() < 2) subject_.output = "scores";
        locateBoxes(*nms_, ours);
    }

    if (file.normalised) {
        const Tensor& boxes = nms_ ? ours.tensors.at({nms_->name, "boxes"}) : own;
        const bool comparesBoxes =
            nms_ ? subject_.output != "scores" : own.rank() > 0 && own.shape().back() == 4;
        if (comparesBoxes && sampledStatistics(boxes).highest > largestFraction)
            notes_.push_back(normalisedBoxesNote(source));
    }

    // A double, or a number written as text, stands for the nearest float of ours.
    const bool isText = file.format == "CSV" || file.format == "TSV" || file.format == "text table" ||
                        file.format == "JSON lists";
    const DType dtype = ours.tensors.at(subject_).dtype();
    if (readings_.empty() && isFloat(dtype) && isFloat(tensor_.dtype()) &&
        sizeOf(tensor_.dtype()) > sizeOf(dtype) && (dtype == DType::Float32 || isText))
        tensor_ = Tensor::ofNumbers(dtype, tensor_.shape(), numbersOf(tensor_));
}

void UserResult::readIndices(const Tensor& list, const Tensor& scores, bool stepPads) {
    const IndexList indices{list, scores, stepPads, readings_};
    if (!indices.readAsMask() && !indices.readAsRows()) indices.readAsList();
}

void UserResult::readCoordinates(const Tensor& rows, std::string_view format) {
    const Shape shape = squeezed(rows.shape());
    const Index width = shape.empty() ? 0 : shape.back();
    if (shape.size() > 2 || width < 4 || width > 8 || rows.size() == 0) return;
    const std::vector<double> numbers = numbersOf(rows);
    // A flat list of whole numbers is indices.
    if (rows.rank() == 1 && !readings_.empty()) return;
    for (Index column = 0; column + 4 <= width; ++column) {
        BoxReading reading{{}, true, width == 4};
        std::size_t unpadded = 0;
        for (auto row = numbers.begin() + column; reading.boxes.size() * width < numbers.size();
             row += std::min(width, numbers.end() - row)) {
            const BoxNumbers box{row[0], row[1], row[2], row[3]};
            reading.boxes.push_back({.corners = cornersOf(box, format)});
            if (box != BoxNumbers{} && box != BoxNumbers{-1, -1, -1, -1}) unpadded = reading.boxes.size();
        }
        if (unpadded < reading.boxes.size())
            readings_.push_back({{reading.boxes.begin(), reading.boxes.begin() + unpadded}, true, false});
        readings_.push_back(std::move(reading));
    }
}

double UserResult::boxTolerance(const KeptBoxList& ours, const KeptBoxList& theirs) const {
    if (tolerance.box) return *tolerance.box;
    std::vector<double> sizes{0};
    for (const KeptBox& box : theirs) {
        for (const double corner : box.corners)
            sizes.push_back(std::isfinite(corner) ? std::fabs(corner) : 0);
    }
    const double largest = std::ranges::max(sizes);
    double allowed = std::max(1e-5 * largest, tolerance.atol + tolerance.rtol * largest);
    if (isNarrowFloat(tensor_.dtype()))
        allowed = std::max(allowed, std::ldexp(largest, -infoOf(tensor_.dtype()).fractionBits));
    // Whole numbers may have been truncated, and a corner may be the sum of two rounded numbers.
    const double step = std::max(decimalStepOf(theirs, "xyxy"), decimalStepOf(theirs, "cxcywh"));
    const bool wereRounded = step > decimalStepOf(ours, "xyxy") && step < largest / 8;
    return wereRounded ? allowed + step : allowed;
}

void UserResult::locateBoxes(const Step& moved, const RunResult& ours) {
    if (readings_.empty()) return;
    const Tensor& scores = ours.tensors.at(moved.inputs.at("scores"));
    const Tensor& boxes = ours.tensors.at(moved.inputs.at("boxes"));
    const BoxTransform transform = transformOf(moved);
    KeptBoxList all(scores.size());
    for (Index place = 0; place < std::ssize(all); ++place) {
        KeptBox& box = all[place] = {place};
        readNumbers(boxes, 4 * boxAtPlace(scores.shape(), place), 1, box.corners);
        box.corners = cornersOf(transform.kept(box.corners), format_);
        readNumbers(scores, place, 1, {&box.score, 1});
    }
    for (BoxReading& reading : readings_) {
        const std::vector<Index> places =
            reading.byCoordinates ? partnersAmong(all, reading.boxes, boxTolerance(all, reading.boxes))
                                  : std::vector<Index>{};
        for (std::size_t i = 0; i < reading.boxes.size(); ++i) {
            KeptBox& box = reading.boxes[i];
            if (reading.byCoordinates) box.place = places[i];
            if (box.place >= 0)
                box = {box.place, reading.byCoordinates ? box.corners : all[box.place].corners,
                       all[box.place].score};
        }
    }
}

UserResult::Verdict UserResult::judgeValues(const Tensor& ours) const {
    Verdict verdict{.here = ours, .there = tensor_, .values = differenceOf(ours, tensor_, tolerance, stop_)};
    const TensorDifference& values = verdict.values;
    verdict.exact = !values.differs();
    if (verdict.exact) return verdict;
    if (nms_ && isReal(tensor_.dtype()) && subject_.output == "scores" &&
        !differenceOf(inFallingOrder(ours), inFallingOrder(tensor_), tolerance, stop_).differs())
        return verdict;

    const auto sizes = static_cast<double>(ours.size() - tensor_.size());
    // The size of the error only breaks ties between equal counts.
    verdict.distance = values.comparable
                           ? static_cast<double>(values.count) + std::atan(values.largestAbsolute) / 2
                           : static_cast<double>(tensor_.size()) + std::fabs(sizes) + 1;
    const bool areCounts =
        ours.size() == 1 && tensor_.size() == 1 && isReal(ours.dtype()) && isReal(tensor_.dtype());
    const double excess = areCounts ? ours.number(0) - tensor_.number(0) : sizes;
    verdict.excess = excess > 0 ? 1 : excess < 0 ? -1 : 0;
    return verdict;
}

UserResult::Verdict UserResult::judge(const RunResult& result) const {
    if (readings_.empty()) return judgeValues(result.tensors.at(subject_));
    const KeptBoxList kept = keptBoxesOf(*nms_, result, format_);
    std::optional<Verdict> best;
    for (const BoxReading& reading : readings_) {
        BoxComparison boxes = reading.byCoordinates
                                  ? matchByCoordinates(kept, reading.boxes, boxTolerance(kept, reading.boxes))
                                  : matchByIndex(kept, reading.boxes);
        Verdict verdict{static_cast<double>(boxes.onlyHere.size() + boxes.onlyThere.size()),
                        boxes.sameOrder && reading.isPlain};
        if (best && std::pair(best->distance, !best->exact) <= std::pair(verdict.distance, !verdict.exact))
            continue;
        verdict.excess = boxes.sameBoxes() ? 0 : boxes.firstIsHere ? 1 : -1;
        verdict.here = result.tensors.at({nms_->name, reading.byCoordinates ? "boxes" : ""});
        verdict.there = tensor_;
        verdict.values = {verdict.here.spec(), tensor_.spec()};
        verdict.boxes = std::move(boxes);
        best = std::move(verdict);
    }
    return *best;
}

} // namespace loupe
