#pragma once

#include <QLockFile>

#include "ui/document/document.h"

namespace loupe {

/// Keeps a copy of unsaved work in the user's data folder, and finds the copies that a crash left behind.
/// A lock beside each copy tells those from the copies of windows that are still open.
class Recovery : public QObject {
    Q_OBJECT

public:
    explicit Recovery(Document& document);
    /// The copy stays only if it holds work that the user has not discarded.
    ~Recovery() override;

    void lookForOrphan();
    /// Opens the copy that `lookForOrphan` found.
    void restore();
    void discard();

    /// Records that the user chose not to save.
    void discardOnExit() { discardsOnExit_ = true; }
    /// Returns whether the copy on disk is of the experiment as it is now.
    bool isCurrent() const { return !delay_.isActive() && !writer_->isBusy(); }

signals:
    void orphanFound(const QString& description);
    void failed(const QString& message);

private:
    struct Copy {
        explicit Copy(std::filesystem::path file);

        std::filesystem::path path;
        QLockFile lock;
    };
    struct Orphan {
        std::shared_ptr<Copy> copy;
        Experiment experiment;
        /// The experiment was last saved here. The path is empty if it never was.
        std::filesystem::path origin;
        QString description;
    };

    void write();

    Document& document_;
    std::shared_ptr<Copy> own_;
    /// Restored work stays on disk under its old name until it is there under the new one.
    std::shared_ptr<Copy> inherited_;
    std::optional<Orphan> orphan_;
    bool discardsOnExit_ = false;
    bool hasComplained_ = false;
    QTimer delay_;
    BackgroundWorker finder_{document_.session()};
    std::unique_ptr<BackgroundWorker> writer_ = std::make_unique<BackgroundWorker>(document_.session());
};

} // namespace loupe
