#include "ui/views/start_page.h"

#include <QBoxLayout>
#include <QDir>
#include <QGridLayout>
#include <QPushButton>
#include <QScrollArea>
#include <QToolButton>

#include "engine/export/open_experiment.h"
#include "engine/graph/experiment_file.h"
#include "ui/common/actions.h"
#include "ui/common/recent_files.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/render/renderer.h"
#include "ui/scene/scene_builder.h"

namespace loupe {
namespace {

constexpr QSize sampleSize{184, 108};
constexpr int samplesInARow = 5;

struct Sample {
    QString path;
    QString title;
    QImage picture;
    bool isModel = false;
};

/// Each is pictured by the step that it opens on.
std::vector<Sample> samplesIn(const Executor& executor, const std::filesystem::path& folder,
                              const std::stop_token& stop) {
    std::vector<Sample> samples;

    for (const QFileInfo& file :
         QDir(qt(folder.string())).entryInfoList({"*.loupe.json"}, QDir::Files, QDir::Name)) {
        Sample& sample = samples.emplace_back(Sample{file.absoluteFilePath(), file.baseName(), {}});
        try {
            const Experiment experiment = loadExperiment(sample.path.toStdString());
            if (!experiment.title.empty()) sample.title = qt(experiment.title);
            sample.isModel = experiment.model && !experiment.dataset;
            if (experiment.steps.empty()) continue;
            const ViewState view{{openingSubject(experiment), ""}, ViewKind::Output};
            sample.picture =
                thumbnailOf(*runAndBuildScene(executor, {}, experiment, view, stop).subject(), sampleSize);
        } catch (const Error&) {
            // It stays on offer without a picture, and opening it tells what is wrong.
        }
    }
    return samples;
}

QString buttonText(const QWidget& widget, const QString& text, int width) {
    return plainLabel(widget.fontMetrics().elidedText(text, Qt::ElideMiddle, width));
}

/// Breaks the title over two lines, since a button does not wrap its text.
QString captionOf(const QWidget& widget, const QString& title) {
    QStringList rest = title.split(' ');
    QString first = rest.takeFirst();
    while (!rest.isEmpty() && !first.endsWith(':') &&
           widget.fontMetrics().horizontalAdvance(first + ' ' + rest.front()) < sampleSize.width()) {
        first += ' ' + rest.takeFirst();
    }
    return plainLabel(first) + '\n' + buttonText(widget, rest.join(' '), sampleSize.width() + 20);
}

} // namespace

StartPage::StartPage(const Executor& executor, QAction& open, const std::filesystem::path& sampleFolder)
    : executor_(executor),
      sampleFolder_(sampleFolder),
      invitation_(new QHBoxLayout),
      samples_(new QGridLayout),
      recent_(new QVBoxLayout) {
    setObjectName("start");
    setAttribute(Qt::WA_StyledBackground);

    auto* zone = new QFrame;
    zone->setObjectName("dropZone");
    zone->setLayout(invitation_);
    invitation_->setContentsMargins(40, 12, 12, 12);
    auto* invitation = new QVBoxLayout;
    invitation_->addLayout(invitation, 1);
    invitation->setSpacing(8);
    QLabel* logo = makeLabel();
    logo->setPixmap(QIcon(":/icons/tensorloupe.svg").pixmap(48));
    QPushButton* browse = makeButton(open, "browse", "Open files…", "primary");
    for (QWidget* each :
         std::initializer_list<QWidget*>{logo, makeLabel("Drop a model and a photo here", "title"),
                                         makeLabel("An .onnx file, or images, arrays, box files, folders and "
                                                   "saved experiments. Pasting works too.",
                                                   "muted"),
                                         browse}) {
        invitation->addWidget(each, 0, Qt::AlignHCenter);
    }

    auto* page = new QWidget;
    page->setFixedWidth(samplesInARow * (sampleSize.width() + 50) + 10);
    auto* column = new QVBoxLayout(page);
    column->setSpacing(10);
    column->addStretch(2);
    column->addWidget(zone);
    column->addSpacing(10);
    column->addLayout(samples_);
    column->addSpacing(10);
    column->addLayout(recent_);
    column->addStretch(3);
    recent_->setSpacing(0);
    auto* centred = new QWidget;
    centred->setObjectName("scrolled");
    (new QHBoxLayout(centred))->addWidget(page);
    auto* area = new QScrollArea;
    area->setWidget(centred);
    area->setWidgetResizable(true);
    area->setFocusPolicy(Qt::NoFocus);
    auto* whole = new QHBoxLayout(this);
    whole->setContentsMargins(0, 0, 0, 0);
    whole->addWidget(area);
}

void StartPage::showEvent(QShowEvent*) {
    listRecentFiles();
    if (samples_->isEmpty() && !sampleFolder_.empty()) loadSamples();
}

void StartPage::loadSamples() {
    background_.submit([executor = executor_.forTrials(), folder = std::exchange(sampleFolder_, {})](
                           const std::stop_token& stop) { return samplesIn(executor, folder, stop); },
                       [this](const std::vector<Sample>& samples) {
                           for (const Sample& sample : samples) {
                               auto* button = new QToolButton;
                               button->setObjectName("sample." + QFileInfo(sample.path).baseName());
                               button->setProperty("role", "sample");
                               button->setToolButtonStyle(Qt::ToolButtonTextUnderIcon);
                               button->setIcon(QPixmap::fromImage(sample.picture));
                               button->setIconSize(sampleSize);
                               button->setText(captionOf(*this, sample.title));
                               button->setFixedSize(sampleSize + QSize(40, 62));
                               button->setToolTip(plainTip("Open the sample: " + sample.title));
                               connect(button, &QToolButton::clicked, this,
                                       [this, path = sample.path] { emit openRequested({path}); });
                               if (sample.isModel) {
                                   invitation_->addWidget(button);
                                   continue;
                               }
                               samples_->addWidget(button, samples_->count() / samplesInARow,
                                                   samples_->count() % samplesInARow);
                           }
                       });
}

void StartPage::listRecentFiles() {
    clearLayout(*recent_);
    const QStringList paths = recentFiles().mid(0, 4);
    if (!paths.isEmpty()) recent_->addWidget(makeHeading("Recent"));
    for (const QString& path : paths) {
        QPushButton* button = makeButton(buttonText(*this, path, 700), "recent", "quiet");
        connect(button, &QPushButton::clicked, this, [this, path] { emit openRequested({path}); });
        recent_->addWidget(button);
    }
}

} // namespace loupe
