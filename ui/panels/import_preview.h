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

    /// The file with the options of the reading in view.
    Source chosen() const;

private:
    struct Trial;

    QWidget* makeLetterboxRow();
    QWidget* makeBytesRow();
    void offer(std::vector<Reading> readings);
    void findReadings();
    void fitLetterbox();
    /// Heavy.
    std::function<Trial(const Source&, const std::stop_token&)> trier() const;
    void preview();
    void showTrial(const Trial& trial);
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
    /// Set while the reading in view raises a further question.
    std::optional<ImportQuestion> followUp_;
    Background listWork_;
    Background previewWork_;
    Background iconWork_;
};

} // namespace loupe
