#pragma once

#include <QMainWindow>

#include "ui/document/explainer.h"
#include "ui/document/file_watcher.h"
#include "ui/document/investigator.h"
#include "ui/document/presenter.h"
#include "ui/document/recovery.h"
#include "ui/file_commands.h"

class QLabel;
class QStackedWidget;

namespace loupe {

class CardList;
class DropTargets;
class Viewer;

class MainWindow : public QMainWindow {
public:
    explicit MainWindow(RunnerOptions options = {}, const std::filesystem::path& sampleFolder = {});
    ~MainWindow() override;

    Document& document() { return document_; }
    Presenter& presenter() { return presenter_; }
    Explainer& explainer() { return explainer_; }
    Investigator& investigator() { return investigator_; }
    Importer& importer() { return importer_; }
    FileCommands& files() { return files_; }
    Recovery& recovery() { return recovery_; }
    Viewer& viewer() { return *viewer_; }

    /// The window's place and its dividers, from one start to the next.
    void saveLayout() const;
    void restoreLayout();

    void addStep(const std::string& op);

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dragMoveEvent(QDragMoveEvent* event) override;
    void dragLeaveEvent(QDragLeaveEvent*) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;

private:
    QWidget* makeNotice();
    QWidget* makeRecoveryOffer();
    QWidget* makeWorkspace();
    QWidget* makeSidePanel();
    void showNotice(const QString& message);
    void showDocumentState();
    std::string inputToReplaceAt(QPoint point) const;

    Document document_;
    Presenter presenter_{document_};
    Explainer explainer_{document_, presenter_};
    Investigator investigator_{document_, presenter_};
    Importer importer_{document_};
    Recovery recovery_{document_};
    FileWatcher watcher_{document_.runner()};
    FileCommands files_{*this, document_, importer_};
    QStackedWidget* pages_ = nullptr;
    QWidget* notice_ = nullptr;
    QLabel* noticeText_ = nullptr;
    CardList* cards_ = nullptr;
    Viewer* viewer_ = nullptr;
    DropTargets* dropTargets_ = nullptr;
    bool mayClose_ = false;
};

} // namespace loupe
