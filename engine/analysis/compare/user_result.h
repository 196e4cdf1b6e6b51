#pragma once

#include "engine/analysis/compare/index_readings.h"
#include "engine/analysis/relations/box_relations.h"
#include "engine/analysis/relations/tensor_relations.h"
#include "engine/analysis/runs.h"

namespace loupe {

/// This holds what the user's own code gave for one reference, read as forgivingly as the reference allows.
/// For an nms step it may be indices, ONNX's rows, a mask, boxes or scores, in any order and padded.
/// For a detector's answer it is any file or array of boxes.
class UserResult {
public:
    struct Verdict {
        /// This is 0 for a match, and otherwise roughly how many boxes or elements are wrong.
        double distance = 0;
        /// It matches, and in the same order too.
        bool exact = false;
        /// At the first difference, this is above 0 if our side keeps too much, and below 0 if it keeps too
        /// little.
        int excess = 0;
        Tensor here, there;
        TensorDifference values;
        std::optional<BoxComparison> boxes;
        /// It is the place in `boxReadings` of the one that came closest.
        std::size_t reading = 0;

        bool matches() const { return distance == 0; }
        /// Returns whether most of it agrees, so that it is worth looking at as a nearest.
        bool isNear() const;
        std::string summary(const SideWords& sides = {}) const {
            return boxes ? boxes->summary(sides) : values.summary(sides);
        }
    };

    /// Returns what every run that is passed in must have been asked for.
    static std::vector<Reference> needs(const Experiment& experiment, const Reference& reference);

    /// `ours` is a run of the experiment as it is. Throws Error and Cancelled.
    UserResult(const Source& source, const Experiment& experiment, const Reference& reference,
               const RunResult& ours, const Tolerance& allowed, std::stop_token stop);

    /// The run must have produced the reference.
    Verdict judge(const RunResult& result) const;
    /// Returns how theirs is made from what the run gave. Throws Cancelled.
    RelationChain relate(const Executor& executor, const RunResult& result) const;

    /// Returns what the user should know about how the file was read.
    const Words& notes() const { return notes_; }
    const Tensor& tensor() const { return tensor_; }
    /// Returns it with what its printing and the tolerance leave open.
    RelatedTensor related() const { return {tensor_, {tolerance.atol, tolerance.rtol}}; }
    /// It is set if the reference is a detector's answer, and the file holds boxes.
    const std::optional<RelatedBoxes>& detections() const { return detections_; }
    const std::vector<BoxReading>& boxReadings() const { return readings_; }
    /// Returns the format that the numbers of a box are taken as, on both sides.
    const std::string& boxFormat() const { return format_; }
    /// Returns how far a coordinate may be off: the tolerance, or what the rounding of `theirs` accounts for.
    double boxTolerance(const KeptBoxList& ours, const KeptBoxList& theirs) const;
    /// Finds out which of the step's boxes theirs are, once the step is `moved` to the same coordinates.
    void locateBoxes(const Step& moved, const RunResult& ours);

    Tolerance tolerance;

private:
    void readKeptBoxes(const Source& source, const LoadedFile& file, const std::optional<Tensor>& table,
                       const RunResult& ours);
    void allowForPrinting(const Precision& printed);
    Verdict judgeDetections(const RunResult& result) const;
    void readCoordinates(const Tensor& rows, std::string_view format);
    Verdict judgeValues(const Tensor& ours) const;

    /// This tensor is compared when there is no box reading.
    Reference subject_;
    std::optional<Step> nms_;
    std::optional<Step> listing_;
    std::optional<RelatedBoxes> detections_;
    bool comparesClasses_ = false;
    std::string format_;
    Tensor tensor_;
    std::vector<BoxReading> readings_;
    Words notes_;
    std::stop_token stop_;
};

} // namespace loupe
