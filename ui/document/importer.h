#pragma once

#include <deque>

#include "ui/document/document.h"
#include "ui/document/import_result.h"

class QMimeData;

namespace loupe {

/// Brings files into a document. Each is read first, so one that fails changes nothing.
class Importer : public QObject {
    Q_OBJECT

public:
    explicit Importer(Document& document);

    /// Opens experiments, data files and folders. Only the first data file goes to `destination`.
    void open(const QStringList& paths, const Destination& destination = {});
    /// Numbers that are pasted on a model or on the Difference view are the user's own result.
    void paste(const QMimeData& mime);
    /// Opens what was dropped or pasted. An image or a table that is no file yet is saved as one.
    void open(const QMimeData& mime, const Destination& destination = {});
    static bool canOpen(const QMimeData& mime);
    /// Opens a file with the reading that answers a question.
    void openAs(const Source& source, const Destination& destination);
    /// Opens the present model again, with the head of this name.
    void reopenModel(const std::string& head);
    /// Keeps the result in view as its baseline, and turns to what has changed since.
    void freezeBaseline();
    /// Moves to the next or the previous image of the folder, with its boxes.
    void stepThroughFolder(int pages);

    bool isBusy() const { return background_.isBusy(); }
    /// Returns the name of the file being read.
    const QString& activeName() const { return activeName_; }
    std::optional<double> progress() const { return progress_; }
    void cancel();

signals:
    void stateChanged();
    /// Is emitted when the user opens a folder, or pages through one.
    void browsing();
    void failed(const QString& message);
    void questionRaised(const loupe::ImportQuestion& question);
    /// Whoever takes it must first ask about unsaved work.
    void experimentRead(const loupe::Experiment& experiment, const std::filesystem::path& path);

private:
    /// A plan lists the files to read, and runs on the worker. It records any labels that it finds.
    using Plan = std::function<std::vector<FileRequest>(ImportResult&, const std::stop_token&)>;

    void enqueue(std::function<Plan()> makePlan);
    void startNext();
    /// The worker calls this.
    void report(const QString& name, std::optional<double> fraction);
    void deliver(ImportResult result);
    void adoptResult(const Source& source, const std::string& step);
    void adoptModel(Experiment experiment, bool replacesSteps);
    void adoptDataset(const DatasetSource& dataset);
    void compareWithModel(const Source& source);

    Document& document_;

    /// Each plan is made when its turn comes, from the experiment as the one before left it.
    std::deque<std::function<Plan()>> waiting_;
    QString activeName_;
    std::optional<double> progress_;
    BackgroundWorker background_{document_.session()};
};

} // namespace loupe
