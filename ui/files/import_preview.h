#pragma once

#include <QDialog>

#include "ui/document/importer.h"

class QCheckBox;
class QComboBox;
class QDoubleSpinBox;
class QLabel;
class QLineEdit;
class QListWidget;
class QPushButton;

namespace loupe {

class Canvas;

/// Draws each plausible reading of a file, on the image if it is of boxes, and lets the user choose.
class ImportPreview : public QDialog {
    Q_OBJECT

public:
    /// A question with no reason is about an input that is already there, and starts from its reading.
    ImportPreview(Document& document, ImportQuestion question, QWidget* parent);

    /// Returns the file with the options of the reading in view.
    Source chosen() const;

private:
    struct Preview;

    QWidget* makeLetterboxRow();
    QWidget* makeBytesRow();
    void offer(std::vector<Reading> readings);
    void findReadings();
    void fitLetterbox();
    /// Returns a function for a worker, which reads a file in one way and draws it.
    std::function<Preview(const Source&, const std::stop_token&)> previewer() const;
    void refreshPreview();
    void showPreview(const Preview& preview);
    void drawIcons();

    Document& document_;
    ImportQuestion question_;
    QSizeF imageSize_;
    QLabel* reason_;
    QListWidget* readings_;
    Canvas* canvas_;
    QLabel* outcome_;
    QCheckBox* letterboxed_ = nullptr;
    QDoubleSpinBox* side_ = nullptr;
    QDoubleSpinBox *gain_ = nullptr, *padX_ = nullptr, *padY_ = nullptr;
    QWidget* letterboxRow_;
    QComboBox* dtype_ = nullptr;
    QLineEdit* shape_ = nullptr;
    QWidget* bytesRow_;
    QPushButton* use_;
    /// This is set while the reading in view raises a further question.
    std::optional<ImportQuestion> followUp_;
    BackgroundWorker listWork_{document_.session()};
    BackgroundWorker previewWork_{document_.session()};
    BackgroundWorker iconWork_{document_.session()};
};

} // namespace loupe
