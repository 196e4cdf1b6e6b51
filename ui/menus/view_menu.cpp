#include <QActionGroup>

#include "ui/common/appearance.h"
#include "ui/common/prompts.h"
#include "ui/common/text.h"
#include "ui/document/explainer.h"
#include "ui/menus/menu_builder.h"
#include "ui/views/canvas.h"
#include "ui/views/viewer.h"

namespace loupe {
namespace {

std::function<void()> changingView(Document& document, std::function<void(ViewRequest&)> change) {
    return [&document, change = std::move(change)] {
        ViewRequest view = document.view();
        change(view);
        document.setView(view);
    };
}

/// Fills a submenu that sets one part of the view, with a tick on the choice in force.
template <class Value>
void addChoices(const MenuBuilder& builder, QMenu& menu, const QString& name, Value& (*part)(ViewRequest&),
                const std::vector<std::pair<const char*, Value>>& choices) {
    Document& document = builder.document;

    auto* group = new QActionGroup(&menu);
    for (const auto& [title, value] : choices) {
        QAction* action = builder.add(
            menu, {name + '.' + title, title},
            changingView(document, [part, value = value](ViewRequest& view) { part(view) = value; }));
        action->setCheckable(true);
        group->addAction(action);
        QObject::connect(&menu, &QMenu::aboutToShow, action, [=, &document, value = value] {
            ViewRequest view = document.view();
            action->setChecked(part(view) == value);
        });
    }
}

void addColourCommands(const MenuBuilder& builder, QMenu& menu, Viewer* viewer) {
    addChoices<std::optional<ColourMap>>(builder, builder.addMenuWhileOpen(menu, "&Colour map"), "colourMap",
                                         [](ViewRequest& view) -> auto& { return view.colourMap; },
                                         {{"Automatic", std::nullopt},
                                          {"Grey", ColourMap::Grey},
                                          {"Viridis", ColourMap::Sequential},
                                          {"Diverging", ColourMap::Diverging}});
    builder.addWhileOpen(menu, {"normalise", "&Normalise the range", Qt::Key_N},
                         [=] { viewer->normaliseRanges(); });
    builder.addWhileOpen(menu, {"resetRange", "&Reset the range", Qt::Key_R},
                         changingView(builder.document, [](ViewRequest& view) { view.ranges.clear(); }));
    menu.addSeparator();
    addChoices<std::optional<bool>>(builder, builder.addMenuWhileOpen(menu, "C&hannels"), "channels",
                                    [](ViewRequest& view) -> auto& { return view.slice.channelsFirst; },
                                    {{"Automatic", std::nullopt}, {"Last", false}, {"First", true}});
    builder.addWhileOpen(menu, {"nextChannel", "Next channel", Qt::Key_BracketRight},
                         [=] { viewer->stepChannel(1); });
    builder.addWhileOpen(menu, {"previousChannel", "Previous channel", Qt::Key_BracketLeft},
                         [=] { viewer->stepChannel(-1); });
}

void askWhereToGo(QWidget& window, const Scene& scene, Explainer& explainer) {
    const Pane* pane = scene.subject();
    const QString prompt =
        pane && pane->picture() && !pane->boxes()
            ? qt("An index of " + shapeText(pane->picture()->plane.shape) + ", or a row and a column")
            : "A box's number";
    askForLine(&window, "Go to", prompt, {},
               [&explainer](const QString& text) { return explainer.goTo(text); });
}

} // namespace

void fillViewMenu(const MenuBuilder& builder, QMenu& menu, Viewer& viewer, Explainer& explainer) {
    for (int i = 0; i < viewTitles().size(); ++i) {
        builder.addWhileOpen(menu, {"view." + qt(viewNames()[i]), viewTitles()[i], Qt::Key_1 + i},
                             changingView(builder.document, [i](ViewRequest& view) {
                                 view.kind = static_cast<ViewKind>(i);
                                 view.showsDataset = false;
                             }));
    }
    Document& document = builder.document;
    enableWhen(
        builder.add(menu, {"view.dataset", "Dataset", Qt::Key_6}, [&document] { document.showDataset(); }),
        document, &Document::experimentChanged, [&document] { return document.canBeScored(); });
    menu.addSeparator();
    Canvas* canvas = &viewer.canvas();
    menu.addActions({viewer.sharedActions().fit, viewer.sharedActions().actualSize});
    builder.addWhileOpen(menu, {"zoomIn", "Zoom &in", Qt::Key_Plus}, [=] { canvas->zoomBy(2); });
    builder.addWhileOpen(menu, {"zoomOut", "Zoom &out", Qt::Key_Minus}, [=] { canvas->zoomBy(0.5); });
    builder.addWhileOpen(
        menu, {"goTo", "&Go to an element…", Qt::CTRL | Qt::Key_G},
        [builder, canvas, &explainer] { askWhereToGo(builder.window, canvas->scene(), explainer); });
    menu.addAction(viewer.sharedActions().pin);
    menu.addSeparator();
    addColourCommands(builder, menu, &viewer);
    menu.addSeparator();
    QAction* light =
        builder.add(menu, {"lightTheme", "&Light theme"}, [] { chooseTheme(!prefersLightTheme()); });
    light->setCheckable(true);
    light->setChecked(prefersLightTheme());
}

} // namespace loupe
