#include "ui/panels/card.h"

#include <algorithm>

#include "engine/edit/arrangement.h"
#include "engine/graph/groups.h"
#include "engine/graph/steps.h"
#include "ui/common/text.h"

namespace loupe {
namespace {

QString timeText(double milliseconds) {
    if (milliseconds >= 1000) return QString::number(milliseconds / 1000, 'f', 1) + " s";
    return QString::number(milliseconds, 'f', milliseconds < 1 ? 2 : milliseconds < 10 ? 1 : 0) + " ms";
}

/// Words cards from the reports of the last run, so that no card needs its tensor.
struct CardWriter {
    const Report* reportOn(const std::string& name) const {
        const auto found = result.reports.find(name);
        return found == result.reports.end() ? nullptr : &found->second;
    }

    Card cardFor(Card::Type type, const std::string& name, const QString& kind) const {
        Card card{.type = type,
                  .name = qt(name),
                  .members = {name},
                  .kind = kind,
                  .contents = "…",
                  .findings = static_cast<int>(std::ranges::count(findings, name, &Finding::step)),
                  .busy = working == name,
                  .thumbnail = thumbnails.of(name)};
        const Report* report = reportOn(name);
        if (!report) return card;
        card.note = qt(report->note);
        if (noBoxes.contains(name)) {
            card.contents = "no boxes";
            card.detail = "for this image";
            return card;
        }
        card.error = qt(report->error);
        card.contents = qt(specText(report->spec));
        if (!report->backend.empty())
            card.detail = qt(report->backend) + " · " + timeText(report->milliseconds);
        if (report->explainingMilliseconds > 0)
            card.aside = "Explaining it took another " + timeText(report->explainingMilliseconds) + '.';
        if (const auto& file = report->file) {
            card.detail = qt(file->notes.empty() ? file->format : file->notes.front());
            if (file->kind == FileKind::Boxes)
                card.contents = qt(counted(file->scores.size(), "box", "boxes"));
            card.isModel = file->model != nullptr;
            if (card.isModel) card.contents = qt(file->format);
        }
        const Tensor* count = result.find({name, "count"});
        const Tensor* fates = result.find({name, "fate"});
        if (count && fates && count->size() == 1) {
            card.contents =
                qt(grouped(static_cast<Index>(count->number(0))) + " of " +
                   (fates->size() < 10000 ? counted(fates->size(), "box", "boxes") : grouped(fates->size())));
        }
        return card;
    }

    Card cardFor(const Step& step) const {
        Card card = cardFor(Card::Type::Step, step.name, qt(step.op));
        card.bypassed = isBypassed(step);
        if (step.calledAt) card.detail = qt(*step.calledAt) + " · " + card.detail.section(" · ", 0, 0);
        // Its note only names the runtime, as its third line does.
        if (hasRole(&step, OpRole::RunsNetwork)) card.note.clear();
        if (const Report* report = reportOn(step.name);
            report && report->error.empty() && hasRole(&step, OpRole::ListsBoxes))
            card.contents = qt(counted(report->spec.shape.front(), "box", "boxes"));
        if (const Tensor* count =
                hasRole(&step, OpRole::LabelsObjects) ? result.find({step.name, "count"}) : nullptr)
            card.contents = qt(counted(static_cast<Index>(count->number(0)), "object"));
        if (!step.group.empty()) card.group = step.group;
        return card;
    }

    Card groupCard(std::span<const Step> steps, bool folded) const {
        const Card last = cardFor(steps.back());
        Card card{.type = folded ? Card::Type::FoldedGroup : Card::Type::GroupHeading,
                  .name = qt(steps.back().group),
                  .group = last.group,
                  .detail = qt(counted(std::ssize(steps), "step"))};
        double milliseconds = 0;
        bool timed = false;
        for (const Step& step : steps) {
            card.members.push_back(step.name);
            const Report* report = reportOn(step.name);
            if (report && report->error.empty()) {
                milliseconds += report->milliseconds;
                timed = true;
            }
            // The steps of an unfolded group speak for themselves.
            if (!folded) continue;
            card.findings += static_cast<int>(std::ranges::count(findings, step.name, &Finding::step));
            card.busy |= working == step.name;
            // The first error is the cause of those that follow.
            if (report && !report->error.empty() && card.error.isEmpty() && !noBoxes.contains(step.name))
                card.error = qt(step.name + ": " + report->error);
        }
        if (timed) card.detail += " · " + timeText(milliseconds);
        if (folded) {
            const Report* network =
                hasRole(&steps.back(), OpRole::RunsNetwork) ? reportOn(steps.back().name) : nullptr;
            card.contents =
                network && network->error.empty() ? qt(frameworkTitle(network->backend)) : last.contents;
            card.thumbnail = last.thumbnail;
        }
        return card;
    }

    const RunResult& result;
    const std::vector<DetailedFinding>& findings;
    const std::map<std::string, std::string> noBoxes;
    const Thumbnails& thumbnails;
    const std::optional<std::string>& working;
};

} // namespace

QString Card::description() const {
    QStringList lines{kind.isEmpty() ? name : name + ' ' + kind};
    if (isGroup()) lines << detail;
    lines << (!error.isEmpty() ? QStringList{error}
                               : QStringList{contents, isGroup() ? QString() : detail, note});
    if (isGroup()) lines << (type == Type::FoldedGroup ? "folded" : "unfolded");
    if (busy) lines << "working";
    if (bypassed) lines << "bypassed";
    if (findings > 0) lines << qt(counted(findings, "finding"));
    lines.removeAll(QString());
    return lines.join('\n');
}

std::vector<Card> cardsOf(const Document& document, const Thumbnails& thumbnails,
                          const std::optional<std::string>& working) {
    const Experiment& experiment = document.experiment();
    const Runner& runner = document.runner();
    const CardWriter writer{runner.known(), runner.findings(), runner.noBoxes(), thumbnails, working};
    std::vector<Card> cards{{.name = "INPUTS"}};
    for (const auto& input : experiment.inputs) {
        if (!hasCard(experiment, input) && input.name != document.selected()) continue;
        cards.push_back(writer.cardFor(Card::Type::Input, input.name,
                                       input.source.literal ? "typed" : fileNameOf(input.source.file)));
        if (const auto& frozen = input.source.baselineOf) {
            cards.back().kind = "of " + qt(frozen->text());
            cards.back().detail = "frozen";
        }
        if (input.source.calledAt) cards.back().detail = qt(*input.source.calledAt);
    }
    if (!experiment.steps.empty()) cards.push_back({.name = "STEPS"});
    for (const StepGroup& group : groupsOf(experiment)) {
        const auto steps = std::span(experiment.steps).subspan(group.begin, group.end - group.begin);
        if (!group.name.empty()) {
            cards.push_back(writer.groupCard(steps, document.isFolded(group.name)));
            if (document.isFolded(group.name)) continue;
        }
        for (const Step& step : steps) cards.push_back(writer.cardFor(step));
    }
    return cards;
}

} // namespace loupe
