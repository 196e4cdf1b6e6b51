#pragma once

// The theme of the stock widgets: resources/theme.qss, in the colours of ui/render/theme.h.
namespace loupe {

/// Dresses the whole application.
void applyTheme();
/// The choice is remembered.
void chooseTheme(bool light);
bool prefersLightTheme();

} // namespace loupe
