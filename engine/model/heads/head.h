#pragma once

#include "engine/model/graph/tracer.h"

// A head is the last part of a model, whose outputs must be decoded. Each is known by its shapes and values.
namespace loupe::heads {

/// A family's own code prepares a photo in one of these ways.
enum class Habit {
    Ultralytics,
    Yolox,
    RawBgr,
    RawRgb,
    Signed,
    Unit,
    ImageNet,
    Caffe,
    NanoDet,
    CenterNet,
    Scrfd,
    Classifier
};

/// This is what a head's steps give.
struct Decoding {
    /// It names the family for the user, such as "YOLOX".
    std::string title;
    /// The likeliest comes first.
    std::vector<Habit> habits;

    /// A detector has boxes [N,4] and scores [N]. Any other model has only `result`.
    std::optional<Traced> boxes;
    Traced scores;
    std::optional<Traced> classes;
    /// Only so many rows hold a detection.
    std::optional<Traced> count;
    /// Turned boxes are Ultralytics': [N,5], with radians.
    std::string boxFormat = "xyxy";
    /// The values do not tell whether x or y comes first.
    bool axesAreOpen = false;
    bool normalised = false;
    /// It is unset for a head that needs no NMS.
    std::optional<double> iouThreshold;
    double scoreThreshold = 0.3;

    /// This counts the class numbers, with any background's. It is 0 if the outputs do not tell.
    Index classCount = 0;
    /// The family only ever finds this.
    std::string onlyClass;
    /// It says what the decoding leaves out, or had to guess.
    std::string caveat;

    /// These are a classifier's best scores, beside `classes`, or a segmenter's mask.
    std::optional<Traced> result;
};

/// This is what a head is recognised from, and where its steps go.
struct Site {
    Tracer& tracer;
    /// These are the model's outputs, and their names there.
    std::vector<Traced> outputs;
    Words names;
    /// This is the fitted photo, HWC.
    Traced picture;
    /// The model's metadata lists so many classes, or 0.
    Index namedClasses = 0;
    /// It is the metadata's word for what the model does, such as "obb".
    std::string task;
    /// The user named this head, so values that look unlike it are no objection.
    bool insists = false;
};

struct Head {
    std::string name;
    std::string summary;
    /// Returns nothing if the outputs are not this head's. It may have added steps even so, or throw Error.
    std::optional<Decoding> (*decode)(Site&);
};

/// They are tried in this order.
const std::vector<Head>& allHeads();

std::optional<Decoding> decodeYolox(Site& site);
std::optional<Decoding> decodeYolov5(Site& site);
std::optional<Decoding> decodeYolov8(Site& site);
std::optional<Decoding> decodeYunet(Site& site);
std::optional<Decoding> decodeScrfd(Site& site);
std::optional<Decoding> decodeDistributions(Site& site);
std::optional<Decoding> decodeCenterNet(Site& site);
std::optional<Decoding> decodeRows(Site& site);
std::optional<Decoding> decodeSeparateOutputs(Site& site);
std::optional<Decoding> decodeSsd(Site& site);
std::optional<Decoding> decodeDetr(Site& site);
std::optional<Decoding> decodeClassifier(Site& site);
std::optional<Decoding> decodeSegmenter(Site& site);

} // namespace loupe::heads
