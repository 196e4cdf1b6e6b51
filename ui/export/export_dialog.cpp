#include "ui/export/export_dialog.h"

#include <QClipboard>
#include <QFormLayout>
#include <QGuiApplication>
#include <QMimeData>
#include <QProgressBar>
#include <QPushButton>
#include <QStyle>

#include "engine/graph/named_files.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace loupe {
namespace {

constexpr int progressSteps = 200;
constexpr int slowMilliseconds = 300;
constexpr std::size_t mostNotesShown = 6;

} // namespace

ExportDialog::ExportDialog(const ExportContext& context, const QString& title)
    : QDialog(&context.window),
      document_(context.document),
      files_(context.files),
      experiment_(document_.experiment()),
      settings_(document_.runner().settings()),
      body_(new QVBoxLayout),
      buttons_(new QHBoxLayout),
      message_(makeParagraph()),
      progress_(new QProgressBar),
      close_(makeButton("Close", "closeExport")) {
    setWindowTitle(title);
    setMinimumWidth(440);
    message_->setObjectName("exportMessage");
    message_->hide();
    progress_->setObjectName("exportProgress");
    progress_->setTextVisible(false);
    progress_->hide();
    buttons_->setSpacing(8);
    buttons_->addWidget(progress_, 1000);
    buttons_->addStretch(1);
    buttons_->addWidget(close_);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(16, 16, 16, 14);
    column->setSpacing(12);
    column->addLayout(body_, 1);
    column->addWidget(message_);
    column->addLayout(buttons_);
    connect(close_, &QPushButton::clicked, this,
            [this] { exporting_ ? void(stop_.request_stop()) : reject(); });
}

ExportDialog::~ExportDialog() {
    stop_.request_stop();
}

QPushButton* ExportDialog::addButton(const QString& text, const QString& name, std::function<void()> run) {
    QPushButton* button = makeButton(text, name);
    buttons_->addWidget(button);
    addControl(button);
    connect(button, &QPushButton::clicked, this, std::move(run));
    return button;
}

void ExportDialog::addMainButton(const QString& text, std::function<void()> run) {
    QPushButton* button = addButton(text, "exportNow", std::move(run));
    button->setProperty("role", "primary");
    button->setDefault(true);
}

QFormLayout* ExportDialog::addForm(QBoxLayout& to) {
    auto* holder = new QWidget;
    auto* form = new QFormLayout(holder);
    form->setContentsMargins(0, 0, 0, 0);
    form->setHorizontalSpacing(12);
    form->setVerticalSpacing(8);
    to.addWidget(holder);
    addControl(holder);
    // The buttons were made first, and would otherwise have the focus.
    QTimer::singleShot(0, holder, [form] {
        if (QWidget* first = form->itemAt(0, QFormLayout::FieldRole)->widget()) first->setFocus();
    });
    return form;
}

void ExportDialog::showMessage(const QString& message, const char* role) {
    message_->setProperty("role", role);
    message_->style()->polish(message_);
    setMessage(message_, message.left(1200));
    if (!message.isEmpty() && !exporting_ && !closed_ && !isVisible()) open();
}

void ExportDialog::setExporting(bool exporting) {
    exporting_ = exporting;
    for (QWidget* control : controls_) control->setEnabled(!exporting);
    close_->setText(exporting ? "Cancel" : "Close");
    progress_->setRange(0, 0);
    progress_->setVisible(exporting);
}

void ExportDialog::start(const QString& doing, Job job) {
    setExporting(true);
    showMessage(doing, "muted");
    QTimer::singleShot(slowMilliseconds, this, [this] {
        if (exporting_ && !closed_ && !isVisible()) open();
    });
    stop_ = {};
    const auto report = [this, shown = std::make_shared<int>(0)](double fraction) {
        const int step = qRound(fraction * progressSteps);
        if (std::exchange(*shown, step) == step) return;
        QMetaObject::invokeMethod(this, [this, step] {
            progress_->setMaximum(progressSteps);
            progress_->setValue(step);
        });
    };
    // The job has a stop of its own, so that a file written just before Cancel is still reported as written.
    worker_.submit(
        [this, job = std::move(job), saved = document_.path(),
         control = JobControl{stop_.get_token(), report}](const std::stop_token&) -> std::function<void()> {
            try {
                WriteGuard guard(filesNamedBy(experiment_));
                guard.add({{saved, "the experiment itself"}});
                return job(control);
            } catch (const Cancelled&) {
                return [this] {
                    showMessage("Cancelled. Any file that was not finished is as it was before.", "muted");
                };
            } catch (const std::bad_alloc&) {
                return [this] { showMessage("There is not enough memory.", "error"); };
            } catch (const std::exception& error) {
                return [this, message = qt(error.what())] { showMessage(message, "error"); };
            }
        },
        [this](const std::function<void()>& then) {
            setExporting(false);
            then();
        });
}

void ExportDialog::startWriting(const std::filesystem::path& path,
                                std::function<Words(const JobControl&)> write) {
    start("Writing " + fileNameOf(path) + "…",
          [this, path, write = std::move(write)](const JobControl& control) {
              return [this, message = "Exported " + fileNameOf(path), notes = write(control)] {
                  if (notes.empty()) return finish(message);
                  QStringList lines{message + '.'};
                  for (std::size_t i = 0; i < std::min(notes.size(), mostNotesShown); ++i)
                      lines << qt(notes[i]);
                  if (notes.size() > mostNotesShown)
                      lines << QString("And %1 more.").arg(notes.size() - mostNotesShown);
                  showMessage(lines.join('\n'), "warning");
              };
          });
}

void ExportDialog::startCopying(const PanelBuilder& buildPanels, const Figure& figure) {
    start("Copying…", [this, buildPanels, figure](const JobControl& control) {
        const Drawing drawing = drawFigure(buildPanels(control), figure, {}, control.stop);
        const QImage image = imageOf(drawing, Figure::pixels * figure.scale);
        auto put = [this, image, png = pngOf(image), svg = svgOf(drawing)] {
            auto* mime = new QMimeData;
            mime->setImageData(image);
            mime->setData("image/png", png);
            mime->setData("image/svg+xml", svg);
            QGuiApplication::clipboard()->setMimeData(mime);
            finish("Copied the figure");
        };
        throwIfCancelled(control.stop);
        return put;
    });
}

void ExportDialog::finish(const QString& message) {
    emit files_.wrote(message);
    accept();
}

void ExportDialog::done(int result) {
    QDialog::done(result);
    closed_ = true;
    stop_.request_stop();
    worker_.cancel();
    // Deleting it now would wait for the worker to notice.
    worker_.submit([](const std::stop_token&) { return true; }, [this](bool) { deleteLater(); });
}

} // namespace loupe
