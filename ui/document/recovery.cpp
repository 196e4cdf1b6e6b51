#include "ui/document/recovery.h"

#include <QDateTime>
#include <QDir>
#include <QStandardPaths>
#include <QUuid>

#include "engine/export/open_experiment.h"
#include "engine/graph/experiment_file.h"
#include "engine/io/json.h"
#include "ui/common/text.h"

namespace loupe {
namespace {

/// This is the most work that a crash can lose, beside the time that the copy takes to write.
constexpr int delayMilliseconds = 500;
constexpr const char* originKey = "unsaved_changes_to";

QDir recoveryFolder() {
    return QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/recovery";
}

void removeFile(const std::filesystem::path& path) {
    std::error_code alreadyGone;
    std::filesystem::remove(path, alreadyGone);
}

} // namespace

Recovery::Copy::Copy(std::filesystem::path file) : path(std::move(file)), lock(qt(path.string()) + ".lock") {
    // However old, a lock holds for as long as its process lives.
    lock.setStaleLockTime(0);
}

Recovery::Recovery(Document& document)
    : document_(document),
      own_(std::make_shared<Copy>(recoveryFolder()
                                      .filePath(QUuid::createUuid().toString(QUuid::Id128) + ".loupe.json")
                                      .toStdString())) {
    delay_.setSingleShot(true);
    connect(&delay_, &QTimer::timeout, this, &Recovery::write);
    // The delay is not put off by further edits, or an unbroken drag would never be saved.
    const auto schedule = [this] {
        if (!delay_.isActive()) delay_.start(document_.isModified() ? delayMilliseconds : 0);
    };
    connect(&document, &Document::experimentChanged, this, schedule, Qt::QueuedConnection);
    connect(&document, &Document::fileStateChanged, this, schedule, Qt::QueuedConnection);
    connect(writer_.get(), &BackgroundWorker::failed, this, [this](const QString& message) {
        if (!std::exchange(hasComplained_, true))
            emit failed("Unsaved work is not safe from a crash: " + message);
    });
}

Recovery::~Recovery() {
    writer_.reset();
    if (document_.isModified() && !discardsOnExit_) return;
    removeFile(own_->path);
    if (inherited_) removeFile(inherited_->path);
}

void Recovery::write() {
    std::optional<Experiment> unsaved;
    if (document_.isModified()) {
        unsaved = document_.experiment();
        unsaved->annotations[originKey] = jsonString(document_.path().string());
    }
    writer_->submit(
        [unsaved, own = own_, inherited = inherited_](const std::stop_token&) {
            if (unsaved) {
                recoveryFolder().mkpath(".");
                if (!own->lock.isLocked()) own->lock.tryLock();
                saveExperiment(*unsaved, own->path);
            } else {
                removeFile(own->path);
            }
            if (inherited) removeFile(inherited->path);
            return inherited;
        },
        [this](const std::shared_ptr<Copy>& replaced) {
            if (replaced == inherited_) inherited_.reset();
            hasComplained_ = false;
        });
}

void Recovery::lookForOrphan() {
    finder_.submit(
        [](const std::stop_token&) -> std::optional<Orphan> {
            for (const QFileInfo& file :
                 recoveryFolder().entryInfoList({"*.loupe.json"}, QDir::Files, QDir::Time)) {
                Orphan orphan{std::make_shared<Copy>(file.absoluteFilePath().toStdString())};
                if (!orphan.copy->lock.tryLock()) continue;
                try {
                    orphan.experiment = loadExperiment(orphan.copy->path);
                } catch (const Error&) {
                    continue; // It may be a newer release's, so it is left for that.
                }
                const auto origin = orphan.experiment.annotations.extract(originKey);
                if (origin) orphan.origin = settingText(parseSetting(origin.mapped()));
                orphan.description =
                    QString("TensorLoupe stopped with unsaved work on %1, from %2.")
                        .arg(orphan.origin.empty() ? "a new experiment" : fileNameOf(orphan.origin),
                             file.lastModified().toString("yyyy-MM-dd hh:mm"));
                return orphan;
            }
            return std::nullopt;
        },
        [this](std::optional<Orphan> orphan) {
            orphan_ = std::move(orphan);
            emit orphanFound(orphan_ ? orphan_->description : QString());
        });
}

void Recovery::restore() {
    if (!orphan_) return;
    const Orphan orphan = *std::exchange(orphan_, std::nullopt);
    document_.reset(orphan.experiment, orphan.origin);
    document_.history().resetClean();
    inherited_ = orphan.copy;
    lookForOrphan();
}

void Recovery::discard() {
    if (orphan_) removeFile(orphan_->copy->path);
    orphan_.reset();
    lookForOrphan();
}

} // namespace loupe
