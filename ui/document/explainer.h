#pragma once

#include "engine/analysis/explain/explanation.h"
#include "ui/document/presenter.h"

namespace loupe {

/// What a pick in a scene asks about. `channel` counts among those shown together.
std::optional<Element> elementPicked(const Scene& scene, const Pick& pick, const ViewRequest& view,
                                     const Experiment& experiment, const RunResult& known, Index channel = 0);

/// Keeps an explanation in step with what the user has picked, and follows its links.
class Explainer : public QObject {
    Q_OBJECT

public:
    Explainer(Document& document, Presenter& presenter);

    /// Of the present pick, or null. After an edit, the last one stays until the next is ready.
    const std::shared_ptr<const Explanation>& explanation() const { return explanation_; }
    /// The other side's, in the Difference view.
    const std::shared_ptr<const Explanation>& otherExplanation() const { return otherExplanation_; }
    /// Why there is none, if that is for a reason other than time.
    const QString& problem() const { return problem_; }
    bool isCurrent() const { return presenter_.isCurrent() && !background_.isBusy(); }

    /// Which of the channels shown together is explained.
    Index channel() const { return channel_; }
    void setChannel(Index channel);

    /// Whether that tensor can be shown by itself.
    bool canFollow(const Element& element) const;
    /// Shows that tensor, with the element picked.
    void follow(const Element& element);
    /// Picks an element of what is in view, turning to its batch and channel.
    void reveal(const Shape& at);
    /// The same for what a user typed: a box's number, an index, or a row and a column.
    Refusal goTo(const QString& text);

signals:
    void changed();

private:
    void refresh();
    Pick turnTo(const Shape& shape, const Shape& at, PlaneChoice& slice);

    Document& document_;
    Presenter& presenter_;
    Index channel_ = 0;
    std::optional<Element> element_;
    std::shared_ptr<const Explanation> explanation_;
    std::shared_ptr<const Explanation> otherExplanation_;
    QString problem_;
    /// Its own, on cpu, so that a slow explanation never holds up the picture.
    Executor executor_;
    Background background_;
};

} // namespace loupe
