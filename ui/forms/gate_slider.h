#pragma once

#include "engine/op_api/gate.h"
#include "ui/forms/form_parts.h"

namespace loupe {

/// Offers the threshold of one kind that shows in a detector's result, whichever step it belongs to.
class GateSlider : public QWidget {
public:
    /// Its field is named "score" or "overlap", and then `nameEnding`. It hides unless `applies`.
    GateSlider(Document& document, Gate::Kind kind, const QString& nameEnding, std::function<bool()> applies);

private:
    void refresh();

    Document& document_;
    const Gate::Kind kind_;
    const std::function<bool()> applies_;
    ValueField* field_;
    std::optional<Gate> gate_;
};

} // namespace loupe
