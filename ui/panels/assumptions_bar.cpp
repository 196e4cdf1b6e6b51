#include "ui/panels/assumptions_bar.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QPushButton>
#include <QToolButton>

#include "engine/model/decoded_pipeline.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/render/renderer.h"
#include "ui/scene/scene_builder.h"

namespace loupe {
namespace {

constexpr std::size_t mostRecipesShown = 3;
constexpr QSize recipePictureSize{84, 56};
/// A button sets its text right against its icon, so the icon ends in this many clear pixels.
constexpr int pictureGap = 8;

struct RecipePicture {
    QImage image;
    QString outcome;
};

RecipePicture pictureUnder(const TriedRecipe& recipe, const Snapshot& snapshot, const std::string& subject,
                           const std::stop_token& stop) try {
    const Scene scene = runAndBuildScene(snapshot.executor.forTrials(), snapshot.settings,
                                         withAssignments(snapshot.experiment, recipe.settings),
                                         ViewState{{subject}, ViewKind::Output}, stop);
    QString outcome = qt(recipe.evidence);
    if (const auto placed = scene.boxes()) {
        const std::vector<BoxRecord>& boxes = placed->set.boxes;
        outcome = boxes.empty()
                      ? "nothing found"
                      : qt(fmt::format("{}, best {:.2f}", counted(std::ssize(boxes), "box", "boxes"),
                                       boxes.front().score));
    }
    const QImage picture =
        thumbnailOf(*scene.subject(), recipePictureSize).convertedTo(QImage::Format_ARGB32);
    return {picture.copy(picture.rect().adjusted(0, 0, pictureGap, 0)), outcome};
} catch (const Error&) {
    return {};
}

/// A button does not wrap its text, so the fit goes on a line of its own.
QString captionFor(const TriedRecipe& recipe, const QString& outcome) {
    QString label = qt(recipe.label);
    if (const qsizetype comma = label.lastIndexOf(", "); comma >= 0) label.replace(comma, 2, '\n');
    return plainLabel(label + '\n' + outcome);
}

bool showsModelResult(const Document& document) {
    const Experiment& experiment = document.experiment();
    const Step* step = document.selectedStep();
    return experiment.model && !experiment.model->recipes.empty() && step &&
           document.view().kind <= ViewKind::Why && document.view().subject.output.empty() &&
           (hasRole(step, OpRole::ListsBoxes) || step->name == experiment.model->result);
}

} // namespace

AssumptionsBar::AssumptionsBar(Document& document, Importer& importer)
    : document_(document),
      head_(makeComboBox("head")),
      words_(makeParagraph({}, "muted")),
      unfold_(makeToggle("Details", "assumedDetails", "Show why, and other ways to prepare the photo")) {
    setObjectName("assumptions");
    words_->setObjectName("assumed");
    head_->setAccessibleName("Head");
    head_->setToolTip("How the model's outputs are decoded");
    head_->setFixedWidth(210);
    for (const heads::Head& head : heads::allHeads()) head_->addItem(qt(head.summary), qt(head.name));
    head_->addItem("None: the raw outputs", "none");

    auto* top = new QHBoxLayout;
    top->setSpacing(8);
    top->addWidget(makeHeading("Assumed"));
    top->addWidget(head_);
    top->addWidget(words_, 1);
    top->addWidget(unfold_);
    unfold_->hide();
    auto* pictures = new QHBoxLayout;
    pictures->setSpacing(8);
    for (std::size_t place = 0; place < mostRecipesShown; ++place) {
        auto* button = recipes_.emplace_back(new QToolButton);
        button->setObjectName(QString("recipe%1").arg(place + 1));
        button->setProperty("role", "recipe");
        button->setCheckable(true);
        button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        button->setIconSize(recipePictureSize + QSize(pictureGap, 0));
        button->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        pictures->addWidget(button, 1);
        connect(button, &QToolButton::clicked, this, [this, place] { useRecipe(place); });
    }
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(12, 0, 12, 10);
    column->setSpacing(6);
    column->addLayout(top);
    column->addLayout(pictures);

    // The pictures wait for a drag to pause, since each may have to run the network once.
    delay_.setSingleShot(true);
    delay_.setInterval(250);
    connect(&delay_, &QTimer::timeout, this, &AssumptionsBar::drawPictures);
    connect(head_, &QComboBox::activated, this, [this, &importer] {
        importer.reopenModel(head_->currentData().toString().toStdString());
        refresh();
    });
    connect(&document, &Document::viewChanged, this, &AssumptionsBar::refresh);
    connect(&document.runner(), &Runner::snapshotChanged, &delay_, qOverload<>(&QTimer::start));
    connect(unfold_, &QPushButton::toggled, this, &AssumptionsBar::refresh);
    hide();
}

void AssumptionsBar::setShortOfRoom(bool isShort) {
    unfold_->setVisible(isShort);
    refresh();
}

bool AssumptionsBar::isFolded() const {
    return !unfold_->isHidden() && !unfold_->isChecked();
}

void AssumptionsBar::refresh() {
    setVisible(showsModelResult(document_));
    if (isHidden()) return;
    const OpenedModel& model = *document_.experiment().model;
    for (int row = 0; row < std::ssize(heads::allHeads()); ++row) {
        const heads::Head& head = heads::allHeads()[row];
        head_->setItemText(row, qt(head.name == model.head ? model.headTitle : head.summary));
    }
    head_->setCurrentIndex(head_->findData(qt(model.head)));
    showRecipes(model);
    delay_.start();
}

void AssumptionsBar::showRecipes(const OpenedModel& model) {
    const std::optional<PhotoRecipe> recipe = recipeIn(document_.experiment());
    const auto isInUse = [&](const TriedRecipe& tried) {
        return recipe && settingsOf(*recipe) == tried.settings;
    };
    Words sentences = model.assumptions;
    if (isInUse(model.recipes.front())) sentences.insert(sentences.begin(), model.reason);
    if (recipe && !isInUse(model.recipes.front()))
        sentences.insert(sentences.begin(), fmt::format("You chose {}.", recipeText(*recipe)));
    words_->setText(isFolded() && recipe ? qt(recipeText(*recipe)) : joined(sentences));
    for (std::size_t place = 0; place < recipes_.size(); ++place) {
        QToolButton& button = *recipes_[place];
        button.setVisible(!isFolded() && place < model.recipes.size() && model.recipes.size() > 1);
        if (button.isHidden()) continue;
        const TriedRecipe& tried = model.recipes[place];
        button.setChecked(isInUse(tried));
        if (button.accessibleName() == qt(tried.label)) continue;
        button.setAccessibleName(qt(tried.label));
        button.setText(captionFor(tried, qt(tried.evidence)));
        button.setIcon({});
        button.setToolTip(
            plainTip("Prepare the photo this way. When the model was opened: " + qt(tried.evidence) + '.'));
        drawnFor_.clear();
    }
}

void AssumptionsBar::drawPictures() {
    const auto snapshot = document_.runner().snapshot();
    if (isHidden() || isFolded() || !snapshot || !document_.runner().isCurrent() ||
        !snapshot->experiment.model)
        return;
    const auto report = snapshot->result.reports.find(document_.selected());
    if (report == snapshot->result.reports.end() || !report->second.error.empty() ||
        std::exchange(drawnFor_, report->second.fingerprint) == report->second.fingerprint)
        return;
    const auto model = snapshot->experiment.model;
    background_.submit(
        [snapshot, model, subject = document_.selected()](const std::stop_token& stop) {
            std::vector<RecipePicture> pictures;
            while (pictures.size() < std::min(mostRecipesShown, model->recipes.size()))
                pictures.push_back(pictureUnder(model->recipes[pictures.size()], *snapshot, subject, stop));
            return pictures;
        },
        [this, model](const std::vector<RecipePicture>& pictures) {
            for (std::size_t place = 0; place < pictures.size() && model == document_.experiment().model;
                 ++place) {
                recipes_[place]->setIcon(QPixmap::fromImage(pictures[place].image));
                recipes_[place]->setText(captionFor(model->recipes[place], pictures[place].outcome));
            }
        });
}

void AssumptionsBar::useRecipe(std::size_t place) {
    const TriedRecipe recipe = document_.experiment().model->recipes.at(place);
    document_.command("Feed " + qt(recipe.label), [&](Experiment& experiment, std::string&) {
        experiment = withAssignments(experiment, recipe.settings);
    });
    refresh();
}

} // namespace loupe
