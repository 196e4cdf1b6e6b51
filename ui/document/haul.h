#pragma once

#include <QStringList>

#include "engine/edit/dropped_files.h"
#include "ui/document/wishes.h"

namespace loupe {

/// A file whose reading the user has to choose.
struct ImportQuestion {
    Source source;
    QString reason;
    /// Empty when the user has to describe the file, as for raw bytes.
    std::vector<Reading> readings;
    /// The input that it would replace; empty for a new one.
    std::string replacing;
};

/// What came of reading the files of one gesture. It is filled on a worker, and changes no document.
struct Haul {
    /// As things stood when the work began.
    Experiment experiment;
    std::string selected;
    /// The image in view, or else the last one read here.
    std::filesystem::path photo;

    std::optional<std::pair<Experiment, std::filesystem::path>> opened;
    /// Each with the input that it replaces, if any.
    std::vector<std::pair<DroppedFile, std::string>> files;
    std::optional<Source> ownResult;
    std::vector<ImportQuestion> questions;
    QStringList errors;

    /// Reads one file into one of those. Heavy; throws Cancelled.
    void fetch(const Wish& wish, FileCache& cache, const LoadControl& control);
};

} // namespace loupe
