#pragma once

#include <QStringList>

#include "engine/edit/dropped_files.h"
#include "ui/document/file_requests.h"

namespace loupe {

/// The user has to choose how this file is read.
struct ImportQuestion {
    Source source;
    QString reason;
    /// There are none when the user has to describe the file, as for raw bytes.
    std::vector<Reading> readings;

    Destination destination;
};

/// Holds what came of reading the files of one drop. It is filled on a worker, and changes no document.
struct ImportResult {
    /// These are as they stood when the work began.
    Experiment experiment;
    std::string selected;
    /// This is the image in view, or else the last one read here.
    std::filesystem::path photo;

    std::optional<std::pair<Experiment, std::filesystem::path>> opened;
    std::vector<std::pair<DroppedFile, Destination>> files;
    std::optional<Source> ownResult;
    /// It is set if that result is an array or a picture.
    std::optional<Shape> ownShape;
    /// A model was opened as this. It takes the place of the present steps, or else opens as a new
    /// experiment.
    std::optional<Experiment> fromModel;
    bool replacesSteps = false;
    std::optional<DatasetSource> dataset;
    std::vector<ImportQuestion> questions;
    QStringList errors;

    /// Reads one file, and records the outcome here. It blocks, and throws Cancelled.
    void read(const FileRequest& request, FileCache& cache, const JobControl& control);
};

} // namespace loupe
