#pragma once

#include "ui/document/importer.h"

namespace loupe {

/// Opening and saving, with the dialogs that they need. None of them blocks.
class FileCommands : public QObject {
    Q_OBJECT

public:
    FileCommands(QWidget& window, Document& document, Importer& importer);

    void startNew();
    /// The file chosen takes the place of `replacing`, if given.
    void browse(const std::string& replacing = {});
    void changeReading(const std::string& input);
    /// `then` runs once the experiment is on disk.
    void save(const std::function<void()>& then = {});
    void saveAs(const std::function<void()>& then = {});
    /// The name offered is the experiment's, with `detail` after it.
    void askWhereToSave(QWidget& parent, const QString& title, const std::string& detail,
                        const QString& suffix, const std::function<void(std::filesystem::path)>& then);
    QString likelyFolder() const;
    /// Runs `then` at once if there is nothing to lose, or else when the user has saved or let go.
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
    void whenUndisturbed(const std::function<void()>& then);
    void ask(const ImportQuestion& question);
    void askNextQuestion();

    QWidget& window_;
    Document& document_;
    Importer& importer_;
    std::deque<ImportQuestion> questions_;
    std::deque<std::function<void()>> writes_;
    Background writer_;
};

} // namespace loupe
