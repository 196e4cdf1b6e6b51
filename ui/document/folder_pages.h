#pragma once

#include <QAbstractListModel>
#include <QImage>

#include "ui/document/document.h"
#include "ui/document/file_requests.h"

namespace loupe {

/// Lists the images in the folder of the experiment's own. Each that is asked for is run in its place, while
/// nothing else is, for a picture and a count of its results.
class FolderPages : public QAbstractListModel {
    Q_OBJECT

public:
    static constexpr QSize pictureSize{96, 60};
    static constexpr int countRole = Qt::UserRole;

    explicit FolderPages(Document& document);

    /// Returns −1 if the experiment has no image.
    int current() const { return current_; }
    /// Works on these rows, and on no others.
    void want(int first, int last);

    int rowCount(const QModelIndex& parent = {}) const override {
        return parent.isValid() ? 0 : static_cast<int>(images_.size());
    }
    QVariant data(const QModelIndex& cell, int role) const override;

signals:
    void currentChanged();

private:
    struct Page {
        QImage picture;
        QString count, words;
        /// It is out of date if this is not the present one.
        quint64 generation = 0;
    };

    void follow();
    void showFolder(std::vector<std::filesystem::path> images, const std::filesystem::path& image);
    void runNext();
    static Page pageFor(const Snapshot& snapshot, const std::filesystem::path& image,
                        const std::stop_token& stop);

    Document& document_;
    std::vector<std::filesystem::path> images_;
    std::map<std::filesystem::path, Page> pages_;
    /// The pages were last brought in line with this image and revision.
    std::filesystem::path image_;
    quint64 revision_ = 0, generation_ = 1;
    std::string stamp_;
    int current_ = -1, firstWanted_ = 0, lastWanted_ = -1;
    QTimer delay_;
    BackgroundWorker listing_{document_.session()};
    BackgroundWorker running_{document_.session()};
};

} // namespace loupe
