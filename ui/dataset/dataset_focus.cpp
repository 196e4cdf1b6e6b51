#include "ui/dataset/dataset_focus.h"

namespace loupe {

using charts::Focus;

DatasetFocus::DatasetFocus(Session& session, DatasetScorer& scorer) : scorer_(scorer), background_(session) {
    connect(&scorer, &DatasetScorer::evaluationChanged, this, &DatasetFocus::followScorer);
}

void DatasetFocus::setFocus(const Focus& focus) {
    focus_ = focus;
    emit focusChanged();
    listErrors();
}

void DatasetFocus::followScorer() {
    const auto &now = scorer_.evaluation(), &before = errors_.evaluation;
    Focus focus = now ? focus_ : Focus{};
    if (now && now->thereTitle != (before ? before->thereTitle : ""))
        focus = {now->there ? Focus::Group::Lost : Focus::Group::Missed};
    // A class is held by its place, which another class may have taken.
    const auto tableOf = [](const auto& evaluation) -> auto& { return evaluation->here.classes.table; };
    if (now && before &&
        !std::ranges::equal(tableOf(now), tableOf(before), {}, &evaluation::ClassEntry::id,
                            &evaluation::ClassEntry::id))
        focus = {focus.group, focus.reason};
    setFocus(focus);
}

void DatasetFocus::listErrors() {
    background_.submit(
        [evaluation = scorer_.evaluation(), focus = focus_](const std::stop_token&) {
            return Errors{evaluation, focus,
                          evaluation ? errorsIn(*evaluation, focus) : std::vector<std::size_t>{}};
        },
        [this](Errors errors) {
            errors_ = std::move(errors);
            emit errorsChanged();
        });
}

} // namespace loupe
