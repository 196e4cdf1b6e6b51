#include "engine/analysis/runs.h"
#include "engine/graph/steps.h"
#include "ui/common/text.h"
#include "ui/menus/menu_builder.h"

namespace loupe {
namespace {

std::vector<Choice> valuesToOffer(const Attribute& attribute) {
    if (attribute.type == AttributeType::Flag) return {{"true", "On"}, {"false", "Off"}};
    std::vector<Choice> values = attribute.choices;
    if (attribute.type == AttributeType::Number && attribute.slider) {
        const auto [lowest, highest] = *attribute.slider;
        for (const int percent : {5, 10, 20, 25, 30, 40, 45, 50, 60, 70, 80, 90})
            values.push_back({fmt::format("{:.4g}", lowest + (highest - lowest) * percent / 100)});
    } else if (attribute.type == AttributeType::Integer || attribute.type == AttributeType::Integers) {
        for (const int number : {1, 2, 3, 4, 10, 100, 300}) {
            if (number >= attribute.range.lowest && number <= attribute.range.highest &&
                (number <= 4 || attribute.type == AttributeType::Integer))
                values.push_back({std::to_string(number)});
        }
    }
    return values;
}

void addSettingsOf(QMenu& menu, const Step& step, Document& document) {
    bool hasSection = false;
    for (const Attribute& attribute : opOf(step).attributes) {
        const std::vector<Choice> values = valuesToOffer(attribute);
        if (attribute.rare || values.empty() || step.inputs.contains(attribute.name)) continue;
        if (!std::exchange(hasSection, true)) menu.addSeparator();
        QMenu* choices = menu.addMenu(plainLabel(qt(step.name + ": " + attribute.label)));
        for (const Choice& value : values) {
            const std::string setting = fmt::format("{}.{}={}", step.name, attribute.name, value.word);
            QAction* action =
                choices->addAction(plainLabel(qt(value.label.empty() ? value.word : value.label)), &document,
                                   [&document, setting] { document.compareWith(WithVariation{setting}); });
            action->setObjectName("compare." + qt(setting));
        }
    }
}

} // namespace

void offerSettings(QMenu& menu, Document& document) {
    QObject::connect(&menu, &QMenu::aboutToShow, &menu, [&menu, &document, lasting = menu.actions().size()] {
        for (QAction* action : menu.actions().mid(lasting))
            action->menu() ? delete action->menu() : delete action;
        constexpr std::size_t mostEntries = 20;
        const Experiment behind = leadingTo(document.experiment(), document.selected());
        for (auto step = behind.steps.rbegin(); step != behind.steps.rend(); ++step) {
            // The arithmetic of a model's graph is no setting of its user's.
            const bool matters = !behind.model || step->name == document.selected() ||
                                 opOf(*step).gates.list || hasRole(&*step, OpRole::FitsPhoto) ||
                                 hasRole(&*step, OpRole::Normalises);
            if (matters && menu.actions().size() < static_cast<qsizetype>(mostEntries))
                addSettingsOf(menu, *step, document);
        }
    });
}

} // namespace loupe
