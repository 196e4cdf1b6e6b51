#pragma once

#include "engine/graph/experiment.h"
#include "ui/render/layer.h"

namespace loupe {

/// A pane is a heading and a list of layers, from the bottom up.
struct Pane {
    enum class Status {
        Fine,
        Failed,
        /// The step did not run, through no fault: paging has reached an image that has no boxes.
        NoBoxes,
    };

    QString title;
    QString subtitle;
    /// The message stands in for the picture, or warns about it from beneath.
    QString message;
    Status status = Status::Fine;
    /// A pick in this pane asks about this tensor.
    Reference source;
    /// A filter does not show the same place as its neighbour, so it keeps a zoom of its own.
    bool sharesCamera = true;
    /// Without a legend or a warning, the picture may take their room.
    bool needsFooter = true;
    std::vector<std::shared_ptr<const Layer>> layers;

    template <class Type, class... Arguments>
    void add(Arguments&&... arguments) {
        layers.push_back(std::make_shared<const Type>(std::forward<Arguments>(arguments)...));
    }
    /// Returns the lowest layer of this type, or null.
    template <class Type>
    const Type* find() const {
        for (const auto& layer : layers) {
            if (const auto* found = dynamic_cast<const Type*>(layer.get())) return found;
        }
        return nullptr;
    }
    template <class Type>
    void remove() {
        std::erase_if(layers, [](const auto& layer) { return dynamic_cast<const Type*>(layer.get()); });
    }

    bool failed() const { return status == Status::Failed; }
    /// Returns whether it has something to zoom into, and not just a message or a diagram.
    bool isDrawn() const;
    QRectF extent() const;
    /// Returns the lowest picture, which holds the values shown or is the backdrop, or else null.
    std::shared_ptr<const Picture> picture() const;
    std::shared_ptr<const PlacedBoxes> boxes() const;
    bool hasBackdrop() const;

    // Each of these returns the answer of the topmost layer that has one.
    std::optional<Pick> pickAt(QPointF point, double reach, const Pick& former) const;
    std::optional<Pick> pickBeside(const Pick& former, QPoint direction, QPointF centre) const;
    std::optional<QRectF> areaOf(const Pick& pick) const;

    Pane recoloured(const Layer::Recolouring& recolour) const;
};

} // namespace loupe
