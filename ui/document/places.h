#pragma once

#include "ui/document/document.h"

// These keep the user's place in each recent file among the settings.
namespace loupe {

void savePlaces(const std::map<std::filesystem::path, Document::Place>& places);
std::map<std::filesystem::path, Document::Place> savedPlaces();

} // namespace loupe
