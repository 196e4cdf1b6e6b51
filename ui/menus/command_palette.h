#pragma once

class QMainWindow;

namespace loupe {

/// Lists every command of the window's menus with its key, to search and to run.
void showCommandPalette(QMainWindow& window);
/// Lists only the commands that have a key.
void showKeys(QMainWindow& window);

} // namespace loupe
