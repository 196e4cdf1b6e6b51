#include "ui/views/seed_tool.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QPushButton>
#include <QSpinBox>
#include <QtMath>
#include <cmath>

#include "engine/edit/edits.h"
#include "engine/graph/steps.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/scene/gradient_steps.h"
#include "ui/views/canvas.h"

namespace loupe {
namespace {

/// In the list, the tensors follow these entries.
enum SeedKind { Ones, OnePixel, Painted };

std::string addGradientStep(Experiment& experiment, Step gradient) {
    gradient.name = "d_" + gradient.inputs.at("wrt").name;
    return addStep(experiment, std::move(gradient));
}

/// Leaves out a block that adds nothing, which keeps the list short when a brush lingers.
void addBlock(std::vector<double>& region, const std::pair<Shape, Shape>& block) {
    const auto& [first, end] = block;
    const std::size_t rank = first.size();
    for (std::size_t at = 0; at + 2 * rank <= region.size(); at += 2 * rank) {
        const std::span held = std::span(region).subspan(at, 2 * rank);
        if (std::ranges::equal(held.first(rank), first, std::less_equal<double>()) &&
            std::ranges::equal(held.last(rank), end, std::greater_equal<double>()))
            return;
    }
    region.insert(region.end(), first.begin(), first.end());
    region.insert(region.end(), end.begin(), end.end());
}

} // namespace

SeedTool::SeedTool(Document& document, Presenter& presenter, Canvas& canvas)
    : document_(document),
      presenter_(presenter),
      canvas_(canvas),
      kinds_(makeComboBox("seed")),
      brush_(new QSpinBox),
      clear_(makeButton("Clear", "clearSeed")),
      add_(makeButton("Add as steps", "addGradients")),
      refusal_(new ElidedLabel("error")) {
    kinds_->setAccessibleName("Seed");
    kinds_->setToolTip("Which elements of the result send gradient back");
    kinds_->setMinimumWidth(150);
    brush_->setObjectName("seedBrush");
    brush_->setAccessibleName("Brush size");
    brush_->setPrefix("brush ");
    brush_->setRange(1, 999);
    brush_->setValue(9);
    add_->setToolTip("Keep these gradients as steps, for other steps to read");
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 0, 0);
    for (QWidget* each :
         std::initializer_list<QWidget*>{makeLabel("Seed", "muted"), kinds_, brush_, clear_, add_})
        row->addWidget(each);
    row->addWidget(refusal_, 1);

    connect(kinds_, &QComboBox::activated, this, &SeedTool::choose);
    connect(add_, &QPushButton::clicked, this, &SeedTool::addSteps);
    connect(clear_, &QPushButton::clicked, this,
            [this] { changeSeed([](Step& step) { step.attrs.erase("seed_region"); }); });
    connect(&document, &Document::viewChanged, this, &SeedTool::refresh);
    connect(&presenter, &Presenter::sceneChanged, this, &SeedTool::refresh);
    hide();
}

void SeedTool::refresh() {
    const ViewRequest& view = document_.view();
    const std::vector<Step> gradients = gradientSteps(document_.experiment(), document_.selected());
    const bool applies = view.kind == ViewKind::Gradient && !gradients.empty();
    setVisible(applies);
    canvas_.offerTool(this, applies && view.seeding);
    if (!applies) return;

    const Step& gradient = gradients.front();
    const RunResult& known = document_.runner().known();
    const auto result = specOf(known, gradient.inputs.at("of"));
    const QString wired =
        gradient.inputs.contains("seed") ? qt(gradient.inputs.at("seed").text()) : QString();
    QStringList entries{"All ones", "One pixel", "A painted region"};
    for (const std::string& name : document_.experiment().names()) {
        if (name == document_.selected() && hasRole(document_.selectedStep(), OpRole::Differentiates)) break;
        const auto spec = specOf(known, {name});
        if (result && spec && spec->shape == result->shape && isReal(spec->dtype)) entries << qt(name);
    }
    if (!wired.isEmpty() && entries.lastIndexOf(wired) <= Painted) entries << wired;
    if (kinds_->property("entries").toStringList() != entries) {
        kinds_->setProperty("entries", entries);
        kinds_->clear();
        kinds_->addItems(entries);
    }
    const bool hasRegion = gradient.attrs.contains("seed_region");
    kinds_->setCurrentIndex(view.seeding || hasRegion ? (paints_ ? Painted : OnePixel)
                            : wired.isEmpty()         ? Ones
                                                      : static_cast<int>(entries.lastIndexOf(wired)));
    brush_->setVisible(view.seeding && paints_);
    clear_->setVisible(hasRegion);
    add_->setVisible(!hasRole(document_.selectedStep(), OpRole::Differentiates));
}

void SeedTool::choose() {
    const int kind = kinds_->currentIndex();
    const Reference tensor = Reference::parse(kinds_->currentText().toStdString());
    paints_ = kind == Painted;
    ViewRequest view = document_.view();
    view.seeding = kind == OnePixel || kind == Painted;
    if (view.seeding) {
        const Pane* pane = presenter_.scene()->subject();
        if (pane && pane->picture())
            brush_->setValue(qRound(std::max(pane->extent().width(), pane->extent().height()) / 16));
    }
    document_.setView(view);
    const Scene& scene = *presenter_.scene();
    const Tensor* result = document_.runner().known().find(
        gradientSteps(document_.experiment(), document_.selected()).at(0).inputs.at("of"));
    if (const auto pixel = presenter_.pick().pixel;
        kind == OnePixel && pixel && result && result->size() > 0 && scene.subject()->picture() &&
        scene.subject()->picture()->plane.shape == result->shape()) {
        click({*scene.subject(), QPointF(*pixel) + QPointF(0.5, 0.5)});
    }
    if (view.seeding || (kind == Ones && !hasRole(document_.selectedStep(), OpRole::Differentiates))) return;
    changeSeed([&](Step& step) {
        step.attrs.erase("seed_region");
        step.inputs.erase("seed");
        if (kind != Ones) step.inputs["seed"] = tensor;
    });
}

void SeedTool::addSteps() {
    refusal_->setLine(document_.edit("Add gradients", [](Experiment& experiment, std::string& selected) {
        Words added;
        for (const Step& gradient : gradientSteps(experiment, selected))
            added.push_back(addGradientStep(experiment, gradient));
        selected = added.at(0);
    }));
}

void SeedTool::changeSeed(const std::function<void(Step&)>& change) {
    refusal_->setLine(document_.edit("Change the seed", [&](Experiment& experiment, std::string& selected) {
        const std::vector<Step> gradients = gradientSteps(experiment, selected);
        if (gradients.empty()) fail("no gradient passes through {}", selected);
        if (!hasRole(experiment.findStep(selected), OpRole::Differentiates))
            selected = addGradientStep(experiment, gradients.front());
        change(*experiment.findStep(selected));
    }));
}

void SeedTool::begin(const Pointer& pointer) {
    last_ = pointer.point;
    document_.beginDrag(this);
}

void SeedTool::drag(const Pointer& pointer) {
    const Plane& plane = pointer.pane.picture()->plane;
    const int side = paints_ ? brush_->value() : 1;
    const QPointF from = std::exchange(last_, pointer.point);
    // Dabs half a brush apart join up however fast the mouse moves.
    const int dabs = paints_ ? static_cast<int>(QLineF(from, pointer.point).length() * 2 / side) + 1 : 1;
    std::vector<std::pair<Shape, Shape>> blocks;
    for (int dab = 1; dab <= dabs; ++dab) {
        const QPointF corner = from + (pointer.point - from) * dab / dabs - QPointF(side - 1, side - 1) / 2;
        const QRect area =
            QRect(qFloor(corner.x()), qFloor(corner.y()), side, side) & pointer.pane.extent().toRect();
        if (!area.isEmpty() && plane.contains(area.topLeft())) blocks.push_back(plane.blockOf(area));
    }
    if (blocks.empty() || plane.shape.empty()) return;
    presenter_.setPick({});
    changeSeed([&](Step& step) {
        const auto* former = paints_ && step.attrs.contains("seed_region")
                                 ? std::get_if<std::vector<double>>(&step.attrs.at("seed_region"))
                                 : nullptr;
        std::vector<double> region = former ? *former : std::vector<double>{};
        for (const auto& block : blocks) addBlock(region, block);
        step.attrs["seed_region"] = region;
    });
}

bool SeedTool::click(const Pointer& pointer) {
    last_ = pointer.point;
    drag(pointer);
    return true;
}

} // namespace loupe
