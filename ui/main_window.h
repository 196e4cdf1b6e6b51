#pragma once

#include <QMainWindow>

#include "ui/dataset/dataset_focus.h"
#include "ui/document/difference_search.h"
#include "ui/document/explainer.h"
#include "ui/document/file_watcher.h"
#include "ui/document/presenter.h"
#include "ui/document/recovery.h"
#include "ui/files/file_commands.h"

class QLabel;
class QSplitter;
class QStackedWidget;

namespace loupe {

class CardList;
class DifferencePanel;
class DropTargets;
class Filmstrip;
class Viewer;

class MainWindow : public QMainWindow {
public:
    explicit MainWindow(RunnerOptions options = {}, const std::filesystem::path& sampleFolder = {});
    ~MainWindow() override;

    Document& document() { return document_; }
    Presenter& presenter() { return presenter_; }
    Explainer& explainer() { return explainer_; }
    DatasetScorer& scorer() { return scorer_; }
    DatasetFocus& datasetFocus() { return datasetFocus_; }

    Importer& importer() { return importer_; }
    FileCommands& files() { return files_; }
    Recovery& recovery() { return recovery_; }
    Viewer& viewer() { return *viewer_; }

    /// These keep the window's place, its dividers and the user's place in each recent file, from one start
    /// to the next.
    void saveLayout();
    void restoreLayout();

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dragMoveEvent(QDragMoveEvent* event) override;
    void dragLeaveEvent(QDragLeaveEvent*) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;

private:
    /// Only the widget at `stretchy` grows with the window.
    QSplitter* makeSplitter(Qt::Orientation orientation, std::initializer_list<QWidget*> widgets,
                            const QList<int>& sizes, int stretchy);
    QWidget* makeNotice();
    QWidget* makeRecoveryOffer();
    QWidget* makeWorkspace();
    QWidget* makeSidePanel();
    void showNotice(const QString& message);
    void showDocumentState();
    Destination destinationAt(QPoint point) const;

    Document document_;
    Presenter presenter_{document_};
    Explainer explainer_{document_, presenter_};
    DifferenceSearch search_{document_, presenter_};
    DatasetScorer scorer_{document_};
    DatasetFocus datasetFocus_{document_.session(), scorer_};
    Importer importer_{document_};
    Recovery recovery_{document_};
    FileWatcher watcher_{document_.runner(), document_.session()};
    FileCommands files_{*this, document_, importer_};
    QStackedWidget* pages_ = nullptr;
    QWidget* notice_ = nullptr;
    QLabel* noticeText_ = nullptr;
    CardList* cards_ = nullptr;
    Viewer* viewer_ = nullptr;
    DifferencePanel* differencePanel_ = nullptr;
    DropTargets* dropTargets_ = nullptr;
    Filmstrip* filmstrip_ = nullptr;
    std::vector<QSplitter*> splitters_;
    bool mayClose_ = false;
};

} // namespace loupe
