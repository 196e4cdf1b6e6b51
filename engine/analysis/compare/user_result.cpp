#include "engine/analysis/compare/user_result.h"

#include <algorithm>
#include <cmath>

#include "engine/analysis/compare/result_file.h"
#include "engine/analysis/compare/their_detections.h"
#include "engine/analysis/relations/decimals.h"
#include "engine/boxes/resolve.h"
#include "engine/tensor/statistics.h"

namespace loupe {
namespace {

const Step* keepingStep(const Experiment& experiment, const Reference& reference) {
    const Step* step = experiment.findStep(reference.name);
    const bool isKept =
        reference.output.empty() || reference.output == "boxes" || reference.output == "scores";
    return hasRole(step, OpRole::KeepsBoxes) && isKept ? step : nullptr;
}

double decimalStepIn(const KeptBoxList& boxes, std::string_view format) {
    std::vector<double> numbers;
    for (const KeptBox& box : boxes)
        std::ranges::copy(writtenAs(box.corners, format), std::back_inserter(numbers));
    return decimalStepOf(numbers);
}

Tensor inFallingOrder(const Tensor& tensor) {
    std::vector<double> numbers = numbersOf(tensor);
    std::ranges::sort(numbers, std::greater{},
                      [](double number) { return std::isnan(number) ? INFINITY : number; });
    while (!numbers.empty() && numbers.back() == 0) numbers.pop_back();
    return Tensor::ofNumbers(DType::Float32, {std::ssize(numbers)}, numbers);
}

} // namespace

std::vector<Reference> UserResult::needs(const Experiment& experiment, const Reference& reference) {
    const Step* step = keepingStep(experiment, reference);
    if (const Step* listing = listingStep(experiment, reference)) return detectionReferences(*listing);
    if (!step) return {reference};
    std::vector<Reference> references = keptBoxReferences(*step);
    references.insert(references.end(), {{step->name, "scores"}, {step->name, "classes"}});
    if (step->inputs.contains("boxes")) references.push_back(step->inputs.at("boxes"));
    return references;
}

UserResult::UserResult(const Source& source, const Experiment& experiment, const Reference& reference,
                       const RunResult& ours, const Tolerance& allowed, std::stop_token stop)
    : tolerance(allowed), subject_(reference), stop_(std::move(stop)) {
    const Tensor& own = requireTensor(experiment, ours, reference);
    if (const Step* step = listingStep(experiment, reference)) {
        listing_ = *step;
        detections_ = readDetections(source, *step, ours, tolerance, notes_, stop_);
    }
    const std::string boundsOnly = "Turned boxes were compared by the upright boxes around them.";
    if (detections_) {
        if (listsTurnedBoxes(*listing_)) notes_.push_back(boundsOnly);
        std::vector<double> corners;
        for (const BoxRecord& box : detections_->set.boxes)
            std::ranges::copy(box.corners, std::back_inserter(corners));
        tensor_ = Tensor::ofNumbers(DType::Float32, {detections_->set.size(), 4}, corners);
        return;
    }
    const LoadedFile file = loadResult(source, stop_);
    allowForPrinting(file.printed);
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
        readKeptBoxes(source, file, table, ours);
        if (isBoxFile && listsTurnedBoxes(*nms_)) notes_.push_back(boundsOnly);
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

void UserResult::readKeptBoxes(const Source& source, const LoadedFile& file,
                               const std::optional<Tensor>& table, const RunResult& ours) {
    const Tensor& scores = ours.tensors.at(nms_->inputs.at("scores"));
    const bool isBoxFile = file.kind == FileKind::Boxes, pads = opOf(*nms_).boxes.pads(attributesOf(*nms_));
    format_ = transformOf(*nms_).keptFormat;
    const std::optional<Tensor> exported = isBoxFile ? keptRowsOf(source, stop_) : std::nullopt;
    tensor_ = exported.value_or(tensor_);
    if (!isBoxFile && subject_.output.empty()) addIndexReadings(readings_, tensor_, scores, pads);
    readCoordinates(tensor_, isBoxFile ? "xyxy" : format_);
    for (BoxReading& reading : readings_) {
        if (isBoxFile && !exported && file.hasScores) reading.labels.scores = {numbersOf(file.scores)};
        if (isBoxFile && !exported && file.hasClasses && file.classNames.empty())
            reading.labels.classes = {numbersOf(file.classes)};
    }
    if (table) addIndexReadings(readings_, *table, scores, pads);
    if (readings_.empty()) addIndexReadings(readings_, tensor_, scores, pads);
    if (readings_.empty() && squeezed(tensor_.shape()).size() < 2) subject_.output = "scores";
    locateBoxes(*nms_, ours);

    // The numbers of named classes are only the order in which their file mentions them.
    const auto classes = nms_->inputs.find("classes");
    const LoadedFile* ourFile = classes == nms_->inputs.end() ? nullptr : ours.fileOf(classes->second.name);
    comparesClasses_ = classes != nms_->inputs.end() && !(ourFile && !ourFile->classNames.empty());
}

void UserResult::allowForPrinting(const Precision& printed) {
    if (printed.isExact() || tolerance.atol != 0 || tolerance.rtol != 0) return;
    tolerance.atol = printed.absolute;
    tolerance.rtol = printed.relative;
    notes_.push_back(printedPrecisionNote(printed));
}

void UserResult::readCoordinates(const Tensor& rows, std::string_view format) {
    const Shape shape = squeezed(rows.shape());
    const Index width = shape.empty() ? 0 : shape.back();
    if (shape.size() > 2 || width < 4 || width > 8 || rows.size() == 0) return;
    const std::vector<double> numbers = numbersOf(rows);
    // A flat list of whole numbers is indices.
    if (rows.rank() == 1 && !readings_.empty()) return;
    const Index length = format == "cxcywha" ? 5 : 4;
    const double degreesPerUnit = 90 / transformOf(*nms_).quarterTurn;
    for (Index column = 0; column + length <= width; ++column) {
        BoxReading reading{{}, true, width == length, BoxLabels::inColumns(rows, column, length)};
        std::size_t unpadded = 0;
        for (auto row = numbers.begin() + column; reading.boxes.size() * width < numbers.size();
             row += std::min(width, numbers.end() - row)) {
            const BoxNumbers box{row[0], row[1], row[2], row[3]};
            reading.boxes.push_back({.corners = cornersOf(box, format)});
            if (length == 5) {
                const TurnedBox turned{row[0], row[1], row[2], row[3], row[4] * degreesPerUnit};
                reading.boxes.back() = {.corners = boundsOf(turned.outline()), .lean = turned.lean()};
            }
            if (box != BoxNumbers{} && box != BoxNumbers{-1, -1, -1, -1}) unpadded = reading.boxes.size();
        }
        if (unpadded < reading.boxes.size())
            readings_.push_back(
                {{reading.boxes.begin(), reading.boxes.begin() + unpadded}, true, false, reading.labels});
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
    const double step = std::max(decimalStepIn(theirs, "xyxy"), decimalStepIn(theirs, "cxcywh"));
    const bool wereRounded = step > decimalStepIn(ours, "xyxy") && step < largest / 8;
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
        const Index row = boxAtPlace(scores.shape(), place);
        box.corners =
            cornersOf(transform.kept(boxNumbersIn(boxes, row, 1, transform.quarterTurn)[0]), format_);
        if (transform.isTurned()) box.lean = turnedBoxIn(boxes, row, transform.quarterTurn).lean();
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
                       all[box.place].score, box.lean};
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
    if (detections_) return judgeDetections(result);
    if (readings_.empty()) return judgeValues(result.tensors.at(subject_));
    const KeptBoxList kept = keptBoxesOf(*nms_, result, format_);
    std::optional<Verdict> best;
    for (const BoxReading& reading : readings_) {
        BoxComparison boxes = reading.byCoordinates
                                  ? matchByCoordinates(kept, reading.boxes, boxTolerance(kept, reading.boxes))
                                  : matchByIndex(kept, reading.boxes);
        Tolerance forScores = tolerance;
        if (isNarrowFloat(tensor_.dtype()))
            forScores.rtol += std::ldexp(1, -infoOf(tensor_.dtype()).fractionBits);
        reading.labels.compare(boxes, kept, result.tensors.at({nms_->name, "scores"}),
                               comparesClasses_ ? &result.tensors.at({nms_->name, "classes"}) : nullptr,
                               forScores);
        Verdict verdict{.distance = static_cast<double>(boxes.faults()),
                        .exact = boxes.faults() == 0 && boxes.sameOrder && reading.isPlain,
                        .reading = static_cast<std::size_t>(&reading - readings_.data())};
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

UserResult::Verdict UserResult::judgeDetections(const RunResult& result) const {
    const BoxComparison boxes = compareDetections(detectionsOf(*listing_, result).set, *detections_);
    const Tensor& here = result.tensors.at(subject_);
    return {static_cast<double>(boxes.faults()),
            boxes.faults() == 0,
            boxes.sameBoxes()   ? 0
            : boxes.firstIsHere ? 1
                                : -1,
            here,
            tensor_,
            {here.spec(), tensor_.spec()},
            boxes};
}

bool UserResult::Verdict::isNear() const {
    if (boxes) return boxes->isNear();
    // Lists of two lengths are near if they agree for half the longer one.
    if (!values.comparable) return 2 * values.first >= std::max(here.size(), there.size());
    if (2 * values.count <= here.size()) return true;
    const Statistics range = statisticsOf(there);
    return values.largestAbsolute <=
           0.1 * std::max({range.highest - range.lowest, range.highest, -range.lowest});
}

RelationChain UserResult::relate(const Executor& executor, const RunResult& result) const {
    if (detections_) return relateBoxes(detectionsOf(*listing_, result), *detections_);
    if (readings_.empty()) return relateTensors(executor, {result.tensors.at(subject_)}, related(), stop_);
    const BoxReading& reading = readings_[judge(result).reading];
    const BoxLabels& labels = reading.labels;
    BoxSet ours{{}, true, comparesClasses_}, theirs{{}, !labels.scores.empty(), !labels.classes.empty()};
    for (const KeptBox& box : keptBoxesOf(*nms_, result, format_))
        ours.boxes.push_back(
            {box.corners, box.score,
             static_cast<Index>(result.tensors.at({nms_->name, "classes"}).number(ours.size()))});
    for (const KeptBox& box : reading.boxes)
        theirs.boxes.push_back(
            {box.corners, theirs.hasScores ? labels.scores.back()[theirs.size()] : 1,
             theirs.hasClasses ? static_cast<Index>(labels.classes.back()[theirs.size()]) : 0});
    return relateBoxes(asRounded(ours), asRounded(theirs));
}

} // namespace loupe
