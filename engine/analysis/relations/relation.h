#pragma once

#include "engine/analysis/amendment.h"

// Relations say how one result is made from another.
namespace loupe {

struct Relation {
    /// JSON spells it so: "affine", "reversed", "class-offset" and so on.
    std::string kind;
    /// It completes "Theirs is ours ...", as "with its channels reversed" does.
    std::string phrase;
    /// It is a sentence that names the usual mistake.
    std::string because;
    Settings numbers;
    /// Relations of boxes, and those that a setting brings about, have none.
    StepRecipe write;
    /// So many numbers were chosen to make it fit. The data must hold much more than that.
    int fitted = 0;
    /// Its fitted numbers may misplace an input by this much, which counts at the edge of a rounding step.
    double inputSlack = 0;
    /// Libraries that compute it differ by this share of the largest value.
    double outputSlack = 0;
    /// Its steps count axes from the last and keep the shape, so leading axes of extent 1 do not matter.
    bool keepsShape = true;
};

using Relations = std::vector<Relation>;

/// This holds relations that were applied in order to one side, and gave the other. It is empty if none did.
struct RelationChain {
    static constexpr std::size_t longest = 3;

    Relations links;
    /// They make ours from theirs. A step that loses something cannot be undone, so there is then no mend.
    bool startsThere = false;
    /// These come before the steps of `write`.
    SettingChanges settings;
    /// It writes the steps that make theirs from ours, if any are needed and possible.
    StepRecipe write;
    /// This sentence says what the chain leaves unexplained, such as boxes that have no partner.
    std::string remark;

    bool empty() const { return links.empty(); }
    /// Returns a sentence such as "b is a with its channels reversed, divided by 255."
    std::string sentence(std::string_view here, std::string_view there) const;
    /// The same for a step of ours, whose name may also be a plain word. Without a name, theirs is "your
    /// result".
    std::string sentenceAbout(const Reference& ours, std::string_view there = {}) const;
    /// Returns each link's `because`, and the remark.
    std::string reasons() const;
    /// Returns what makes `reference` give theirs, which is empty if nothing does.
    Amendment mendAt(const Reference& reference) const;
};

/// Returns a JSON list, with an object for each link.
std::string relationsJson(const RelationChain& chain);

/// Returns "255", or "(0.485, 0.456, 0.406)". A long list is cut short.
std::string numbersText(const std::vector<double>& numbers);

} // namespace loupe
