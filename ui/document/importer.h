#pragma once

#include <deque>

#include "ui/document/document.h"
#include "ui/document/haul.h"

class QMimeData;

namespace loupe {

/// Brings files into a document. Each is read first, so one that fails changes nothing.
class Importer : public QObject {
    Q_OBJECT

public:
    explicit Importer(Document& document);

    /// Experiments, data files and folders. The first data file takes the place of `replacing`, if given.
    void open(const QStringList& paths, const std::string& replacing = {});
    /// What was dropped or pasted. An image or a table that is no file yet is saved as one.
    void open(const QMimeData& mime, const std::string& replacing = {});
    static bool canOpen(const QMimeData& mime);
    /// With the reading that answers a question.
    void openAs(const Source& source, const std::string& replacing);
    /// Moves to the next or the previous image of the folder, with its boxes.
    void turnPage(int pages);

    bool isBusy() const { return background_.isBusy(); }
    /// The file being read and the fraction done.
    const QString& activeName() const { return activeName_; }
    double progress() const { return progress_; }
    void cancel();

signals:
    void stateChanged();
    void failed(const QString& message);
    void questionRaised(const loupe::ImportQuestion& question);
    /// Whoever takes it must first ask about unsaved work.
    void experimentRead(const loupe::Experiment& experiment, const std::filesystem::path& path);

private:
    /// Runs on the worker.
    using Plan = std::function<std::vector<Wish>(const std::stop_token&)>;

    void enqueue(std::function<Plan()> makePlan);
    void startNext();
    /// Called on the worker, with the fraction read or -1.
    void report(const QString& name, double fraction);
    void deliver(Haul haul);
    void adoptResult(const Source& source, const std::string& step);

    Document& document_;
    std::shared_ptr<FileCache> files_;
    /// Each plan is made when its turn comes, from the experiment as the one before left it.
    std::deque<std::function<Plan()>> waiting_;
    QString activeName_;
    double progress_ = -1;
    Background background_;
};

} // namespace loupe
