#include <QActionGroup>

#include "ui/appearance.h"
#include "ui/menus/menu_builder.h"
#include "ui/prompts.h"
#include "ui/text.h"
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

/// A submenu that sets one part of the view, with a tick on the choice in force.
template <class Value>
void addChoices(MenuBuilder& builder, QMenu& menu, const QString& name, Value& (*part)(ViewRequest&),
                const std::vector<std::pair<const char*, Value>>& choices) {
    Document& document = builder.document;
    builder.needsContents(menu.menuAction());
    auto* group = new QActionGroup(&menu);
    for (const auto& [title, value] : choices) {
        QAction* action = builder.add(
            menu, name + '.' + title, title, {},
            changingView(document, [part, value = value](ViewRequest& view) { part(view) = value; }));
        action->setCheckable(true);
        group->addAction(action);
        QObject::connect(&menu, &QMenu::aboutToShow, action, [=, &document, value = value] {
            ViewRequest view = document.view();
            action->setChecked(part(view) == value);
        });
    }
}

void addColourCommands(MenuBuilder& builder, QMenu& menu) {
    Viewer* viewer = &builder.window.viewer();
    addChoices<std::optional<ColourMap>>(builder, *menu.addMenu("&Colour map"), "colourMap",
                                         [](ViewRequest& view) -> auto& { return view.colourMap; },
                                         {{"Automatic", std::nullopt},
                                          {"Grey", ColourMap::Grey},
                                          {"Viridis", ColourMap::Sequential},
                                          {"Diverging", ColourMap::Diverging}});
    builder.addForContents(menu, "normalise", "&Normalise the range", Qt::Key_N,
                           [=] { viewer->normaliseRanges(); });
    builder.addForContents(menu, "resetRange", "&Reset the range", Qt::Key_R,
                           changingView(builder.document, [](ViewRequest& view) { view.ranges.clear(); }));
    menu.addSeparator();
    addChoices<std::optional<bool>>(builder, *menu.addMenu("C&hannels"), "channels",
                                    [](ViewRequest& view) -> auto& { return view.slice.channelsFirst; },
                                    {{"Automatic", std::nullopt}, {"Last", false}, {"First", true}});
    builder.addForContents(menu, "nextChannel", "Next channel", Qt::Key_BracketRight,
                           [=] { viewer->stepChannel(1); });
    builder.addForContents(menu, "previousChannel", "Previous channel", Qt::Key_BracketLeft,
                           [=] { viewer->stepChannel(-1); });
}

void askWhereToGo(MainWindow& window) {
    const Pane* pane = window.presenter().scene()->subject();
    const QString prompt =
        pane && pane->picture && !pane->boxes
            ? qt("An index of " + shapeText(pane->picture->plane.shape) + ", or a row and a column")
            : "A box's number";
    askForLine(&window, "Go to", prompt, {},
               [&window](const QString& text) { return window.explainer().goTo(text); });
}

} // namespace

void addViewMenu(MenuBuilder& builder, QMenu& menu) {
    MainWindow* window = &builder.window;
    for (int i = 0; i < viewTitles().size(); ++i) {
        builder.addForContents(
            menu, "view." + qt(viewNames()[i]), viewTitles()[i], Qt::Key_1 + i,
            changingView(builder.document, [i](ViewRequest& view) { view.kind = static_cast<ViewKind>(i); }));
    }
    menu.addSeparator();
    Canvas* canvas = &window->viewer().canvas();
    builder.addForContents(menu, "zoomToFit", "&Fit", Qt::Key_F, [=] { canvas->fit(); });
    builder.addForContents(menu, "zoomToActual", "100%", Qt::CTRL | Qt::Key_0,
                           [=] { canvas->showActualSize(); });
    builder.addForContents(menu, "zoomIn", "Zoom &in", Qt::Key_Plus, [=] { canvas->zoomBy(2); });
    builder.addForContents(menu, "zoomOut", "Zoom &out", Qt::Key_Minus, [=] { canvas->zoomBy(0.5); });
    builder.addForContents(menu, "goTo", "&Go to an element…", Qt::CTRL | Qt::Key_G,
                           [=] { askWhereToGo(*window); });
    builder.addForContents(menu, "pinThisView", "&Pin this view", Qt::Key_P,
                           [=] { emit window->viewer().pinRequested(); });
    menu.addSeparator();
    addColourCommands(builder, menu);
    menu.addSeparator();
    QAction* light =
        builder.add(menu, "lightTheme", "&Light theme", {}, [] { chooseTheme(!prefersLightTheme()); });
    light->setCheckable(true);
    light->setChecked(prefersLightTheme());
}

} // namespace loupe
