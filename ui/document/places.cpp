#include "ui/document/places.h"

#include <QSettings>

#include "engine/graph/experiment_file.h"
#include "ui/common/recent_files.h"
#include "ui/common/text.h"

namespace loupe {

void savePlaces(const std::map<std::filesystem::path, Document::Place>& places) {
    QStringList fields;
    for (const auto& [path, place] : places) {
        if (recentFiles().contains(qt(path.string())))
            fields << qt(path.string()) << qt(place.stamp) << qt(experimentText({.view = place.view}, "/"));
    }
    QSettings().setValue("places", fields);
}

std::map<std::filesystem::path, Document::Place> savedPlaces() {
    const QStringList fields = QSettings().value("places").toStringList();
    std::map<std::filesystem::path, Document::Place> places;
    try {
        for (qsizetype i = 0; i + 2 < fields.size(); i += 3)
            places[fields[i].toStdString()] = {fields[i + 1].toStdString(),
                                               parseExperiment(fields[i + 2].toStdString(), "/").view};
    } catch (const Error&) {
        // Another release may have written them, and each file still opens where it was saved.
    }
    return places;
}

} // namespace loupe
