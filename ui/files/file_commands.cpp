#include "ui/files/file_commands.h"

#include <QApplication>
#include <QMessageBox>
#include <QPushButton>

#include "engine/export/bundle.h"
#include "engine/export/file_names.h"
#include "engine/export/frozen_result.h"
#include "engine/export/shown_copies.h"
#include "engine/graph/experiment_file.h"
#include "engine/graph/named_files.h"
#include "ui/common/actions.h"
#include "ui/common/prompts.h"
#include "ui/common/recent_files.h"
#include "ui/common/text.h"
#include "ui/files/import_preview.h"

namespace loupe {
namespace {

/// Returns a modal dialog that is open over the window, or null.
const QDialog* modalDialogOver(const QWidget& window) {
    for (const QWidget* widget : QApplication::topLevelWidgets()) {
        const auto* dialog = qobject_cast<const QDialog*>(widget);
        if (!dialog || !dialog->isVisible() || !dialog->isModal()) continue;
        for (const QWidget* owner = dialog; owner; owner = owner->parentWidget()) {
            if (owner == &window) return dialog;
        }
    }
    return nullptr;
}

} // namespace

FileCommands::FileCommands(QWidget& window, Document& document, Importer& importer)
    : window_(window),
      document_(document),
      importer_(importer),
      open_(makeAction(window, {"open", "&Open…", QKeySequence::Open}, [this] { browse(); })) {
    connect(&importer, &Importer::experimentRead, this,
            [this](const Experiment& experiment, const std::filesystem::path& path) {
                whenNoDialogOrSave([=, this] {
                    protectUnsavedWork([=, this] {
                        document_.reset(experiment, path);
                        if (!path.empty()) rememberFile(qt(path.string()));
                    });
                });
            });
    connect(&importer, &Importer::questionRaised, this, &FileCommands::ask);
    connect(&writer_, &BackgroundWorker::failed, this, [this](const QString& message) {
        emit failed(message);
        finishWrite();
    });
}

void FileCommands::startNew() {
    protectUnsavedWork([this] {
        importer_.cancel();
        document_.reset({}, {});
    });
}

QString FileCommands::likelyFolder() const {
    if (!document_.path().empty()) return qt(document_.path().parent_path().string());
    for (const Input& input : document_.experiment().inputs) {
        if (!input.source.literal) return qt(input.source.file.parent_path().string());
    }
    return {};
}

void FileCommands::browse(const Destination& destination) {
    askForPaths(&window_, destination.isNewInput() ? "Open" : "Choose a file for " + qt(destination.input),
                likelyFolder(),
                destination.isNewInput() ? QFileDialog::ExistingFiles : QFileDialog::ExistingFile,
                [this, destination](const QStringList& paths) { importer_.open(paths, destination); });
}

void FileCommands::changeReading(const std::string& input) {
    ask({.source = document_.experiment().findInput(input)->source,
         .destination = Destination::replacing(input)});
}

void FileCommands::ask(const ImportQuestion& question) {
    questions_.push_back(question);
    if (questions_.size() == 1) askNextQuestion();
}

void FileCommands::askNextQuestion() {
    auto* preview = new ImportPreview(document_, questions_.front(), &window_);
    preview->setAttribute(Qt::WA_DeleteOnClose);
    connect(preview, &QDialog::finished, this, [this, preview](int result) {
        if (result == QDialog::Accepted) importer_.openAs(preview->chosen(), questions_.front().destination);
        questions_.pop_front();
        if (!questions_.empty()) askNextQuestion();
    });
    preview->open();
}

void FileCommands::whenNoDialogOrSave(const std::function<void()>& then) {
    // The call is queued, so that whatever the dialog or the write leads to has happened by then.
    constexpr auto once = static_cast<Qt::ConnectionType>(Qt::QueuedConnection | Qt::SingleShotConnection);
    const auto again = [this, then] { whenNoDialogOrSave(then); };
    if (const QDialog* dialog = modalDialogOver(window_))
        return void(connect(dialog, &QDialog::finished, this, again, once));
    if (isWriting()) return void(connect(this, &FileCommands::writingFinished, this, again, once));
    then();
}

void FileCommands::protectUnsavedWork(const std::function<void()>& then) {
    if (!document_.isModified()) return then();
    auto* box = new QMessageBox(QMessageBox::NoIcon, "Unsaved changes",
                                "This experiment is about to be closed. Save its changes first?",
                                QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, &window_);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setDefaultButton(QMessageBox::Save);
    connect(box, &QDialog::finished, this, [this, then](int answer) {
        if (answer == QMessageBox::Save) save(then);
        if (answer == QMessageBox::Discard) then();
    });
    box->open();
}

void FileCommands::askWhereToSave(QWidget& parent, const QString& title, const std::string& detail,
                                  const QString& suffix,
                                  const std::function<void(std::filesystem::path)>& then) {
    QString stem = document_.path().empty() ? "experiment" : fileNameOf(document_.path()).section('.', 0, 0);
    if (!detail.empty()) stem += '-' + qt(safeFileName(detail));
    askForSavePath(&parent, title, likelyFolder(), stem, suffix, then);
}

void FileCommands::save(const std::function<void()>& then) {
    // Saving over a bundle would lose the files in it.
    if (document_.path().empty() || isZipFile(document_.path())) return saveAs(then);
    if (isWriting() || !document_.hasChangedOnDisk()) return saveTo(document_.path(), then);

    auto* box = new QMessageBox(QMessageBox::NoIcon, "Changed on disk",
                                "Another window or program has changed " + fileNameOf(document_.path()) +
                                    " since you opened or saved it. Replacing it loses those changes.",
                                QMessageBox::Cancel, &window_);
    box->setTextFormat(Qt::PlainText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    QPushButton* copy = box->addButton("Save as…", QMessageBox::AcceptRole);
    QPushButton* replace = box->addButton("Replace", QMessageBox::DestructiveRole);
    replace->setObjectName("replaceChanged");
    box->setDefaultButton(copy);
    connect(box, &QDialog::finished, this, [=, this] {
        if (box->clickedButton() == copy) saveAs(then);
        if (box->clickedButton() == replace) saveTo(document_.path(), then);
    });
    box->open();
}

void FileCommands::saveAs(const std::function<void()>& then) {
    askWhereToSave(window_, "Save the experiment", {}, "loupe.json",
                   [this, then](const std::filesystem::path& path) { saveTo(path, then); });
}

void FileCommands::saveTo(const std::filesystem::path& path, const std::function<void()>& then) {
    Experiment experiment = document_.experiment();
    experiment.view = document_.wholeView();
    write(
        [experiment, path] {
            const Experiment kept = withBaselinesKept(withShownFilesKept(experiment, path), path);
            const WriteGuard guard(filesNamedBy(kept));
            saveExperiment(kept, path);
        },
        [this, path, then, revision = document_.revision()] {
            document_.markSaved(path, revision);
            rememberFile(qt(path.string()));
            emit wrote("Saved " + fileNameOf(path));
            if (then) protectUnsavedWork(then);
        });
}

void FileCommands::write(std::function<void()> work, std::function<void()> done) {
    writes_.push_back([this, work = std::move(work), done = std::move(done)] {
        writer_.submit(
            [work](const std::stop_token&) {
                work();
                return true;
            },
            [this, done](bool) {
                done();
                finishWrite();
            });
    });
    if (writes_.size() == 1) writes_.front()();
}

void FileCommands::finishWrite() {
    writes_.pop_front();
    writes_.empty() ? emit writingFinished() : writes_.front()();
}

} // namespace loupe
