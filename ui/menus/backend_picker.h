#pragma once

#include <QWidget>

#include "ui/document/runner.h"

class QComboBox;

namespace loupe {

class ElidedLabel;

/// Chooses where the experiment runs, and says why when OpenCL is not on offer.
class BackendPicker : public QWidget {
public:
    explicit BackendPicker(Runner& runner);

private:
    void refresh();

    Runner& runner_;
    ElidedLabel* problem_;
    QComboBox* box_;
};

} // namespace loupe
