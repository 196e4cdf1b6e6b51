#pragma once

// The stock widgets are styled by resources/theme.qss, in the colours of ui/common/theme.h.
namespace loupe {

/// Styles the whole application.
void applyTheme();
/// The choice is remembered.
void chooseTheme(bool light);
bool prefersLightTheme();

} // namespace loupe
