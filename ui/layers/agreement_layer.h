#pragma once

#include "ui/render/layer.h"

namespace loupe {

struct FrameworkTable;

/// Shows a row and a column for each framework, with = where two agree.
class AgreementLayer : public DiagramLayer {
public:
    explicit AgreementLayer(std::shared_ptr<const FrameworkTable> frameworks)
        : table(std::move(frameworks)) {}

    double height(Medium medium) const override;
    void paintDiagram(QPainter& painter, const QRectF& room) const override;

    const std::shared_ptr<const FrameworkTable> table;
};

} // namespace loupe
