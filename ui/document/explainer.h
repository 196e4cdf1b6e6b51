#pragma once

#include "engine/analysis/explain/explanation.h"
#include "ui/document/presenter.h"

namespace loupe {

/// Returns what a pick in a scene asks about. `channel` counts among those shown together.
std::optional<Element> elementPicked(const Scene& scene, const Pick& pick, const ViewRequest& view,
                                     const Experiment& experiment, const RunResult& known, Index channel = 0);

/// Keeps an explanation in step with what the user has picked, and follows its links.
class Explainer : public QObject {
    Q_OBJECT

public:
    Explainer(Document& document, Presenter& presenter);

    /// Returns that of the present pick, or null. After an edit, the last one stays until the next is ready.
    const std::shared_ptr<const Explanation>& explanation() const { return explanation_; }
    /// Returns the other side's explanation in the Difference view.
    const std::shared_ptr<const Explanation>& otherExplanation() const { return otherExplanation_; }
    /// Returns why there is no explanation, unless it is only still being worked out.
    const QString& problem() const { return problem_; }
    bool isCurrent() const { return presenter_.isCurrent() && !background_.isBusy(); }

    /// Returns which of the channels shown together is explained.
    Index channel() const { return channel_; }
    void setChannel(Index channel);

    /// Returns whether the element's tensor can be shown by itself.
    bool canFollow(const Element& element) const;
    /// Shows that tensor, with the element picked.
    void follow(const Element& element) { followLink({element.tensor, element.at}); }
    /// Takes the element by its flat index.
    void follow(const Reference& tensor, Index flat) { followLink({tensor, flat}); }
    /// Picks an element of what is in view, turning to its batch and channel.
    void reveal(const Shape& at);
    /// Picks what a user typed: a box's number, an index, or a row and a column.
    Refusal goTo(const QString& text);

signals:
    void changed();

private:
    struct Target {
        Reference tensor;
        std::variant<Shape, Index> at;
    };

    void refresh();
    void followLink(Target target);
    /// Picks the element that was followed, once its tensor has been fetched.
    void pickTarget();
    Pick pickElement(const Shape& shape, const Shape& at, SliceState& slice);

    Document& document_;
    Presenter& presenter_;
    Index channel_ = 0;
    std::optional<Element> element_;
    std::shared_ptr<const Explanation> explanation_;
    std::shared_ptr<const Explanation> otherExplanation_;
    QString problem_;
    std::optional<Target> target_;
    BackgroundWorker background_{document_.session()};
};

} // namespace loupe
