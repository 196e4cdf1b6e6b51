#include "ui/files/import_preview.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QListWidget>
#include <QPushButton>
#include <QRegularExpression>
#include <QSpinBox>

#include "engine/edit/edits.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/scene/scene_builder.h"
#include "ui/views/canvas.h"

namespace loupe {
namespace {

constexpr QSize iconSize{104, 78};
constexpr int mostIcons = 12;

QDoubleSpinBox* makeNumberBox(const QString& name, double lowest, int decimals) {
    auto* box = new QDoubleSpinBox;
    box->setObjectName(name);
    box->setAccessibleName(name);
    box->setPrefix(name + ' ');
    box->setDecimals(decimals);
    box->setRange(lowest, 99999);
    box->setSingleStep(decimals > 1 ? 0.01 : 1);
    box->setButtonSymbols(QDoubleSpinBox::NoButtons);
    return box;
}

/// Reads "480, 640, 3" or "480x640x3". Anything else is passed on as a word, for the reader to refuse.
Setting shapeIn(const QString& text) {
    static const QRegularExpression separator(R"([\s,x×\[\]()]+)");
    std::vector<double> extents;
    for (const QString& part : text.split(separator, Qt::SkipEmptyParts)) {
        bool isNumber = false;
        extents.push_back(part.toDouble(&isNumber));
        if (!isNumber) return text.toStdString();
    }
    return extents;
}

/// Returns a reader's message without the folder, and without the advice that is meant for the command line.
QString forTheWindow(QString message, const Source& source) {
    static const QRegularExpression advice(R"(;[^;]*set the option.*$)");
    message.remove(advice).replace(qt(source.file.string()), fileNameOf(source.file));
    return message.isEmpty() || message.endsWith('.') ? message : message + '.';
}

} // namespace

struct ImportPreview::Preview {
    Scene scene;
    std::shared_ptr<const LoadedFile> file;
    QString problem;
    std::optional<std::vector<Reading>> furtherReadings;

    /// Returns the other readings that it has brought to light.
    std::vector<Reading> readings() const {
        return file ? file->alternatives : furtherReadings.value_or(std::vector<Reading>{});
    }
};

ImportPreview::ImportPreview(Document& document, ImportQuestion question, QWidget* parent)
    : QDialog(parent),
      document_(document),
      question_(std::move(question)),
      reason_(makeParagraph()),
      readings_(new QListWidget),
      canvas_(new Canvas(document.session())),
      outcome_(makeParagraph({}, "muted")),
      letterboxRow_(makeLetterboxRow()),
      bytesRow_(makeBytesRow()),
      use_(makeButton("Use this reading", "use", "primary")) {
    setWindowTitle("What does " + fileNameOf(question_.source.file) + " hold?");
    resize(1000, 620);
    readings_->setObjectName("readings");
    readings_->setAccessibleName("Readings");
    readings_->setFixedWidth(310);
    readings_->setIconSize(iconSize);
    readings_->setWordWrap(true);
    readings_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    outcome_->setObjectName("outcome");
    canvas_->setObjectName("preview");
    QPushButton* cancel = makeButton("Cancel", "dismiss");
    use_->setDefault(true);

    auto* right = new QVBoxLayout;
    right->addWidget(canvas_, 1);
    right->addWidget(letterboxRow_);
    right->addWidget(bytesRow_);
    auto* middle = new QHBoxLayout;
    middle->addWidget(readings_);
    middle->addLayout(right, 1);
    auto* bottom = new QHBoxLayout;
    bottom->addWidget(outcome_, 1);
    bottom->addWidget(cancel);
    bottom->addWidget(use_);
    auto* column = new QVBoxLayout(this);
    column->setSpacing(10);
    column->addWidget(reason_);
    column->addLayout(middle, 1);
    column->addLayout(bottom);

    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(use_, &QPushButton::clicked, this, [this] {
        if (!followUp_) return accept();
        question_ = *followUp_;
        offer(question_.readings);
    });
    connect(readings_, &QListWidget::currentRowChanged, this, &ImportPreview::refreshPreview);
    connect(&previewWork_, &BackgroundWorker::failed, outcome_, &QLabel::setText);
    // The photo may have come in the same drop, and still be on its way.
    connect(&document.runner(), &Runner::snapshotChanged, this, [this] {
        refreshPreview();
        drawIcons();
    });
    question_.reason.isEmpty() ? findReadings() : offer(question_.readings);
}

void ImportPreview::findReadings() {
    offer({{"As it is read now", question_.source.options}});
    const auto gather = [attempt = previewer(), source = question_.source](const std::stop_token& stop) {
        const Preview now = attempt(source, stop);
        if (now.furtherReadings) return *now.furtherReadings;
        // With no options the file asks its first question again, such as which of its images is meant.
        std::vector<Reading> readings{{"As it is read now", source.options}};
        for (const Preview& preview : {now, attempt({source.file}, stop)}) {
            for (const Reading& reading : preview.readings()) {
                if (!std::ranges::count(readings, reading.options, &Reading::options))
                    readings.push_back(reading);
            }
        }
        return readings;
    };
    listWork_.submit(gather, [this](std::vector<Reading> readings) { offer(std::move(readings)); });
}

QWidget* ImportPreview::makeLetterboxRow() {
    auto* widget = new QWidget;
    auto* row = new QHBoxLayout(widget);
    row->setContentsMargins(0, 0, 0, 0);
    row->addWidget(letterboxed_ = new QCheckBox("Letterboxed"));
    letterboxed_->setObjectName("letterboxed");
    letterboxed_->setToolTip(
        "The detector saw the image scaled and padded to a square. This moves the boxes for drawing only.");
    side_ = makeNumberBox("square", 1, 0);
    side_->setValue(640);
    gain_ = makeNumberBox("gain", 0.00001, 5);
    padX_ = makeNumberBox("pad x", -99999, 1);
    padY_ = makeNumberBox("pad y", -99999, 1);
    const std::optional<Letterbox> saved = question_.source.letterbox;
    const Letterbox fit = saved.value_or(Letterbox{});
    gain_->setValue(fit.gain);
    padX_->setValue(fit.padX);
    padY_->setValue(fit.padY);
    letterboxed_->setChecked(saved.has_value());
    for (QDoubleSpinBox* box : {side_, gain_, padX_, padY_}) {
        row->addWidget(box);
        box->setVisible(saved.has_value());
        connect(letterboxed_, &QCheckBox::toggled, box, &QWidget::setVisible);
        connect(box, &QDoubleSpinBox::valueChanged, this,
                box == side_ ? &ImportPreview::fitLetterbox : &ImportPreview::refreshPreview);
    }
    row->addStretch();
    connect(letterboxed_, &QCheckBox::toggled, this, &ImportPreview::fitLetterbox);
    widget->setMinimumHeight(30);
    widget->hide();
    return widget;
}

QWidget* ImportPreview::makeBytesRow() {
    auto* widget = new QWidget;
    auto* row = new QHBoxLayout(widget);
    row->setContentsMargins(0, 0, 0, 0);
    row->addWidget(makeLabel("Dtype", "muted"));
    row->addWidget(dtype_ = makeComboBox("dtype"), 1);
    row->addWidget(makeLabel("Shape", "muted"));
    row->addWidget(shape_ = new QLineEdit, 2);
    shape_->setObjectName("shape");
    shape_->setPlaceholderText("480, 640, 3");
    for (const DTypeInfo& info : allDTypes) {
        if (info.dtype != DType::String) dtype_->addItem(qt(info.name));
    }
    const Settings& options = question_.source.options;
    dtype_->setCurrentText(options.contains("dtype") ? qt(settingText(options.at("dtype"))) : "float32");
    if (options.contains("shape")) shape_->setText(qt(settingText(options.at("shape"))));
    connect(dtype_, &QComboBox::activated, this, &ImportPreview::refreshPreview);
    connect(shape_, &QLineEdit::textEdited, this, &ImportPreview::refreshPreview);
    return widget;
}

void ImportPreview::offer(std::vector<Reading> readings) {
    question_.readings = std::move(readings);
    const bool listed = !question_.readings.empty();
    const QString request = listed ? "Choose the reading that looks right; it can be changed later."
                                   : "Give its dtype and shape.";
    reason_->setText((forTheWindow(question_.reason, question_.source) + ' ' + request).trimmed());
    readings_->setVisible(listed);
    bytesRow_->setVisible(!listed || question_.source.options.contains("shape"));
    {
        const QSignalBlocker quiet(readings_);
        readings_->clear();
        for (const Reading& reading : question_.readings) readings_->addItem(capitalised(qt(reading.label)));
        readings_->setCurrentRow(0);
    }
    refreshPreview();
    drawIcons();
}

Source ImportPreview::chosen() const {
    Source source = question_.source;
    if (readings_->currentRow() >= 0) source.options = question_.readings[readings_->currentRow()].options;
    if (!bytesRow_->isHidden()) {
        source.options["dtype"] = dtype_->currentText().toStdString();
        source.options.erase("shape");
        if (!shape_->text().isEmpty()) source.options["shape"] = shapeIn(shape_->text());
    }
    source.letterbox.reset();
    if (letterboxed_->isChecked())
        source.letterbox = Letterbox{gain_->value(), padX_->value(), padY_->value()};
    return source;
}

void ImportPreview::fitLetterbox() {
    if (imageSize_.isEmpty()) return;
    // The usual fit centres the image in the square.
    const double side = side_->value();
    const double gain = side / std::max(imageSize_.width(), imageSize_.height());
    gain_->setValue(gain);
    padX_->setValue((side - imageSize_.width() * gain) / 2);
    padY_->setValue((side - imageSize_.height() * gain) / 2);
    refreshPreview();
    drawIcons();
}

std::function<ImportPreview::Preview(const Source&, const std::stop_token&)> ImportPreview::previewer()
    const {
    Experiment backdrop;
    if (const auto& snapshot = document_.runner().snapshot()) {
        const Input* image = imageFor(snapshot->experiment, snapshot->result, question_.destination.input);
        if (image) backdrop.inputs.push_back(*image);
    }
    return [backdrop, executor = document_.executor().forTrials()](const Source& source,
                                                                   const std::stop_token& stop) {
        Preview preview;
        try {
            preview.file = executor.session().files().load(source.file, source.options, {stop}).file;
            Experiment experiment = backdrop;
            const ViewState view{{addInput(experiment, "file", source), ""}};
            const Snapshot snapshot = snapshotFor(executor, {}, experiment, view, stop);
            preview.scene = SceneBuilder(2048).build(snapshot, view, stop);
        } catch (const AmbiguousFile& ambiguity) {
            preview.problem = qt(ambiguity.what());
            preview.furtherReadings = ambiguity.readings;
        } catch (const Error& error) {
            preview.problem = qt(error.what());
        }
        if (!preview.problem.isEmpty())
            preview.scene.panes = {
                {.message = forTheWindow(preview.problem, source),
                 .status = preview.furtherReadings ? Pane::Status::Fine : Pane::Status::Failed}};
        preview.scene.panes.front().title = fileNameOf(source.file);
        return preview;
    };
}

void ImportPreview::refreshPreview() {
    use_->setEnabled(false);
    previewWork_.submit([attempt = previewer(),
                         source = chosen()](const std::stop_token& stop) { return attempt(source, stop); },
                        [this](const Preview& preview) { showPreview(preview); });
}

void ImportPreview::showPreview(const Preview& preview) {
    const Pane& pane = preview.scene.panes.front();
    canvas_->setScene(std::make_shared<const Scene>(preview.scene));
    imageSize_ = pane.boxes() && pane.picture() ? pane.picture()->size() : QSizeF();
    letterboxRow_->setVisible(!imageSize_.isEmpty());

    followUp_.reset();
    if (preview.furtherReadings && !preview.furtherReadings->empty()) {
        followUp_ = {chosen(), preview.problem, *preview.furtherReadings, question_.destination};
    }
    use_->setText(followUp_ ? "Next" : "Use this reading");
    use_->setEnabled((preview.file || followUp_) && !previewWork_.isBusy());
    outcome_->setText(preview.file ? qt(preview.file->format) + ": " + joined(preview.file->notes, "; ")
                                   : QString());
}

void ImportPreview::drawIcons() {
    std::vector<Source> sources(std::min<std::size_t>(question_.readings.size(), mostIcons), chosen());
    for (std::size_t i = 0; i < sources.size(); ++i) sources[i].options = question_.readings[i].options;
    iconWork_.cancel();
    iconWork_.submit(
        [attempt = previewer(), sources](const std::stop_token& stop) {
            std::vector<QImage> icons;
            for (const Source& source : sources)
                icons.push_back(thumbnailOf(attempt(source, stop).scene.panes.front(), iconSize));
            return icons;
        },
        [this](const std::vector<QImage>& icons) {
            for (int row = 0; row < std::ssize(icons); ++row) {
                readings_->item(row)->setIcon(QPixmap::fromImage(icons[row]));
            }
        });
}

} // namespace loupe
