#pragma once

#include <QWidget>

#include "ui/document/folder_pages.h"
#include "ui/document/importer.h"

class QListView;
class QPushButton;

namespace loupe {

/// Shows the folder of the experiment's image, with each photo's result. It stays away until the user
/// opens a folder, pages, or asks for it.
class Filmstrip : public QWidget {
    Q_OBJECT

public:
    Filmstrip(Document& document, Importer& importer);

    /// This has "2 of 8" between previous and next, for the tool bar.
    QWidget* pager() const { return pager_; }

signals:
    void runOverFolderRequested();
    void shownChanged(bool isShown);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void refresh();
    void wantThoseInView();

    Document& document_;
    FolderPages pages_;
    QListView* list_;
    QWidget* pager_;
    QPushButton* place_;
};

} // namespace loupe
