#pragma once

class QMainWindow;

namespace loupe {

/// Lists every command of the window's menus with its key, to search and to run. `keysOnly` lists just
/// those that have a key.
void showCommandPalette(QMainWindow& window, bool keysOnly);

} // namespace loupe
