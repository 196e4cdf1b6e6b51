#pragma once

#include "ui/document/importer.h"

namespace loupe {

/// Opens and saves, with the dialogs that this needs. None of them blocks.
class FileCommands : public QObject {
    Q_OBJECT

public:
    FileCommands(QWidget& window, Document& document, Importer& importer);

    QAction& openAction() const { return *open_; }

    void startNew();
    void browse(const Destination& destination = {});
    void changeReading(const std::string& input);
    /// `then` runs once the experiment is on disk.
    void save(const std::function<void()>& then = {});
    void saveAs(const std::function<void()>& then = {});
    /// The name offered is the experiment's, with `detail` after it.
    void askWhereToSave(QWidget& parent, const QString& title, const std::string& detail,
                        const QString& suffix, const std::function<void(std::filesystem::path)>& then);
    QString likelyFolder() const;
    /// Runs `then` at once if there is nothing to lose, or else when the user has saved or discarded the
    /// changes.
    void protectUnsavedWork(const std::function<void()>& then);

    bool isWriting() const { return !writes_.empty(); }

signals:
    void failed(const QString& message);
    void wrote(const QString& message);
    void writingFinished();

private:
    void saveTo(const std::filesystem::path& path, const std::function<void()>& then);
    /// Writes run in order, and none replaces another.
    void write(std::function<void()> work, std::function<void()> done);
    void finishWrite();
    /// An open dialog is about the present experiment, and would give what is typed in it to the next one.
    /// So this runs `then` once no dialog is open and nothing is being saved.
    void whenNoDialogOrSave(const std::function<void()>& then);
    void ask(const ImportQuestion& question);
    void askNextQuestion();

    QWidget& window_;
    Document& document_;
    Importer& importer_;
    QAction* open_;
    std::deque<ImportQuestion> questions_;
    std::deque<std::function<void()>> writes_;
    BackgroundWorker writer_{document_.session()};
};

} // namespace loupe
