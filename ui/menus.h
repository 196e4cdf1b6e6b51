#pragma once

namespace loupe {

class MainWindow;

/// Declares each command once, for its menu, its key and the tool bar.
void addMenusAndToolBar(MainWindow& window);

} // namespace loupe
