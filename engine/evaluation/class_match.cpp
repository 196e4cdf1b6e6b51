#include "engine/evaluation/class_match.h"

#include <ranges>
#include <set>

#include "engine/dataset/class_lists.h"
#include "engine/io/text/cells.h"

namespace loupe::evaluation {
namespace {

/// It takes each of the detector's numbers to the truth's.
using ClassMapping = std::map<Index, Index>;

std::optional<Index> shiftIn(std::string_view rule) {
    const auto shift = integerIn(rule.starts_with('+') ? rule.substr(1) : rule);
    return shift && std::abs(*shift) <= 1'000'000 ? shift : std::nullopt;
}

/// Pascal VOC and Darknet spell some of COCO's classes in their own way.
std::string spellingOf(const std::string& name) {
    static const std::map<std::string, std::string> usual{
        {"aeroplane", "airplane"}, {"motorbike", "motorcycle"}, {"sofa", "couch"}, {"tvmonitor", "tv"}};
    std::string letters = lowered(name);
    std::erase_if(letters, [](char c) { return c == ' ' || c == '_' || c == '-'; });
    return usual.contains(letters) ? usual.at(letters) : letters;
}

class ClassMatcher {
public:
    ClassMatcher(const Truth& truth, const Outputs& outputs) : truth_(truth), outputs_(outputs) {
        for (const auto& [id, name] : truth.set.names) labelled_[id];
        for (const auto& [id, name] : outputs.names) detected_[id];
        std::unordered_map<Index, Index> counts;
        for (std::size_t image = 0; image < truth.size(); ++image) {
            for (const ScoredBox& box : truth.set.images[image].boxes) ++labelled_[box.classId];
            const ImageOutput* output = outputs.images[image].get();
            if (!output) continue;
            for (const ScoredBox& box : output->detections) ++counts[box.classId];
            for (const Candidate& box : output->lost) counts.try_emplace(box.classId);
            constexpr Index enoughVotes = 3000;
            if (voteCount_ < enoughVotes) vote(truth.objectsOf(image, output->size), output->detections);
        }
        for (const auto& [id, count] : counts) detected_[id] = count;
    }

    ClassMatch match(const std::string& given) {
        const std::string rule = given.empty() ? likeliestRule() : given;
        if (!given.empty()) note("The classes are matched by the rule \"{}\", as asked.", given);
        if (rule == "ignore") {
            const bool isOne = labelled_.size() == 1 && !truth_.set.names.empty();
            match_.table = {{labelled_.size() == 1 ? labelled_.begin()->first : 0,
                             isOne ? truth_.set.names.begin()->second : "object"}};
            match_.ignoresClasses = true;
            return match_;
        }
        const ClassMapping mapping = mappingBy(rule);
        fillTable(mapping);
        suggestBetter(mapping);
        return match_;
    }

private:
    template <class... Arguments>
    void note(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        match_.remarks.notes.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
    }

    /// The best box on an object shows what the detector calls that class, whatever either side names it.
    void vote(const std::vector<Object>& objects, const std::vector<ScoredBox>& detections) {
        for (const Object& object : objects) {
            const ScoredBox* best = nullptr;
            for (const ScoredBox& box : detections) {
                if ((!best || box.score > best->score) && overlapOf(box.rect, object.rect) >= foundOverlap)
                    best = &box;
            }
            if (!best || object.isCrowd) continue;
            ++votes_[{best->classId, object.classId}];
            ++voteCount_;
        }
    }

    Index fitOf(const ClassMapping& mapping) const {
        Index agreeing = 0;
        for (const auto& [pair, count] : votes_) {
            if (const auto mapped = mapping.find(pair.first);
                mapped != mapping.end() && mapped->second == pair.second)
                agreeing += count;
        }
        return agreeing;
    }

    static bool allAreIndices(const std::map<Index, Index>& classes) {
        return classes.empty() ||
               (classes.begin()->first >= 0 && classes.rbegin()->first < std::ssize(cocoCategoryIds()));
    }
    static bool allAreCocoIds(const std::map<Index, Index>& classes) {
        return std::ranges::all_of(classes | std::views::keys, [](Index id) {
            return std::ranges::binary_search(cocoCategoryIds(), id);
        });
    }
    bool truthHasCocoIds() const {
        const ClassNames coco = usualClasses(91).value().names;
        return allAreCocoIds(labelled_) && std::ranges::all_of(truth_.set.names, [&](const auto& named) {
                   return spellingOf(named.second) == spellingOf(coco.at(named.first));
               });
    }

    ClassMapping byName() const {
        std::map<std::string, Index> exact, loose;
        for (const auto& [id, name] : truth_.set.names) {
            // Roboflow lists a parent under the same name as its class, with no labels.
            for (auto [ids, key] : {std::pair{&exact, name}, {&loose, spellingOf(name)}}) {
                if (!ids->contains(key) || labelled_.at(id) > labelled_.at(ids->at(key))) (*ids)[key] = id;
            }
        }
        ClassMapping mapping;
        for (const auto& [id, name] : outputs_.names) {
            if (exact.contains(name)) mapping[id] = exact.at(name);
            if (loose.contains(spellingOf(name))) mapping.emplace(id, loose.at(spellingOf(name)));
        }
        return mapping;
    }

    ClassMapping mappingBy(const std::string& rule) const {
        if (rule == "name") return byName();
        const auto keys = labelled_ | std::views::keys;
        const std::vector<Index> listed =
            rule == "coco" ? cocoCategoryIds() : std::vector(keys.begin(), keys.end());
        const bool toIndices = rule == "coco" && !truthHasCocoIds();
        ClassMapping mapping;
        for (const Index id : detected_ | std::views::keys) {
            if (rule != "coco" && rule != "order") {
                mapping[id] = id + (std::abs(id) < maxElements ? shiftIn(rule).value_or(0) : 0);
            } else if (toIndices) {
                if (const auto found = std::ranges::find(listed, id); found != listed.end())
                    mapping[id] = found - listed.begin();
            } else if (id >= 0 && id < std::ssize(listed)) {
                mapping[id] = listed[id];
            }
        }
        return mapping;
    }

    std::string likeliestRule() {
        if (!truth_.set.hasClasses || !outputs_.hasClasses) {
            if (labelled_.size() > 1 || detected_.size() > 1)
                note("The {} no classes, so classes are not compared.",
                     outputs_.hasClasses ? "labels have" : "detections have");
            return "ignore";
        }
        const ClassMapping named = byName(), numbered = mappingBy("number");
        if (!named.empty()) {
            if (named.size() > 1 && !std::ranges::includes(numbered, named))
                note("The classes are matched by name, since their numbers differ.");
            return "name";
        }
        // Boxes with COCO's own ids may all happen to lie under 80, so only the fit can tell.
        const bool toIds = truthHasCocoIds() && allAreIndices(detected_) && outputs_.names.empty();
        const bool toIndices = !truthHasCocoIds() && allAreIndices(labelled_) && allAreCocoIds(detected_) &&
                               !allAreIndices(detected_);
        const Index fit = toIds || toIndices ? fitOf(mappingBy("coco")) : 0;
        const bool areCocoSized =
            !truth_.set.names.empty() || (!labelled_.empty() && labelled_.rbegin()->first > 11);
        if (fit > 2 * fitOf(numbered) && areCocoSized) {
            note("The detections' classes are taken as COCO's {}, and mapped onto its {}.",
                 toIds ? "80 indices" : "91 ids", toIds ? "91 ids" : "80 indices");
            return "coco";
        }
        if (!truth_.set.names.empty() && outputs_.names.size() == 1 && withLabels() == 1) {
            note("Each side has one class, so they are taken to be the same.");
            return "ignore";
        }
        if (!truth_.set.names.empty() && !outputs_.names.empty())
            match_.remarks.findings.push_back(
                {"class-names-differ", fmt::format("No class has the same name on both sides, so they are "
                                                   "matched by number. The truth's first "
                                                   "is {}, and the detector's is {}.",
                                                   io::excerpt(truth_.set.names.begin()->second),
                                                   io::excerpt(outputs_.names.begin()->second))});
        return "number";
    }

    Index withLabels() const {
        return std::ranges::count_if(labelled_ | std::views::values, [](Index count) { return count > 0; });
    }

    std::string detectorsName(Index id) const {
        return outputs_.names.contains(id) ? outputs_.names.at(id) : fmt::format("class {}", id);
    }

    void fillTable(const ClassMapping& mapping) {
        std::map<Index, std::string> names;
        for (const Index id : labelled_ | std::views::keys)
            names[id] = truth_.set.names.contains(id) ? truth_.set.names.at(id) : fmt::format("class {}", id);
        // Labels with no list of classes may be of any, and borrow the detector's names.
        for (const auto& [own, id] : truth_.set.names.empty() ? mapping : ClassMapping{})
            names[id] = outputs_.names.contains(own) ? outputs_.names.at(own) : fmt::format("class {}", id);
        for (const auto& [id, name] : names) {
            match_.ofTruth[id] = static_cast<int>(match_.table.size());
            match_.table.push_back({id, name});
        }
        Words unknown;
        Index unknownBoxes = 0;
        for (const auto& [id, count] : detected_) {
            if (mapping.contains(id) && names.contains(mapping.at(id))) {
                match_.ofDetector[id] = match_.ofTruth.at(mapping.at(id));
                continue;
            }
            match_.ofDetector[id] = static_cast<int>(match_.table.size());
            match_.table.push_back({id, detectorsName(id), false});
            if (count > 0) unknown.push_back(detectorsName(id));
            unknownBoxes += count;
        }
        if (unknownBoxes > 0)
            match_.remarks.findings.push_back(
                {"unknown-class",
                 fmt::format("{} left out of the score, for a class that the truth lacks: {}.",
                             counted(unknownBoxes, "detection is", "detections are"),
                             io::firstFew(unknown, unknown.size()))});
    }

    /// Gives each of the detector's classes the truth's that it most often lies on, and no two the same.
    ClassMapping bestPermutation() const {
        std::vector<std::pair<Index, std::pair<Index, Index>>> ranked;
        for (const auto& [pair, count] : votes_) ranked.emplace_back(-count, pair);
        std::ranges::sort(ranked);
        ClassMapping mapping;
        std::set<Index> taken;
        for (const auto& [count, pair] : ranked) {
            if (count <= -3 && !mapping.contains(pair.first) && taken.insert(pair.second).second)
                mapping.insert(pair);
        }
        return mapping;
    }

    void suggestBetter(const ClassMapping& present) {
        static const std::vector<std::pair<std::string, std::string>> rules{
            {"name", "Matching the classes by name"},
            {"number", "Matching the classes by number"},
            {"+1", "Adding 1 to each detection's class"},
            {"-1", "Taking 1 from each detection's class"},
            {"order", "Taking a detection's class as a place in the truth's list"},
            {"coco", "Mapping between COCO's 80 indices and its 91 ids"}};
        const Index now = fitOf(present);
        const auto isFarBetter = [&](Index fit) { return fit >= 2 * now + 3 && 2 * fit > voteCount_; };
        const auto evidence = [&](Index fit) {
            return fmt::format(
                "would fit far better: of {} that a box lies on, {} would agree in class, and {} do now",
                counted(voteCount_, "object"), grouped(fit), grouped(now));
        };
        const auto best = std::ranges::max_element(
            rules, {}, [&](const auto& rule) { return fitOf(mappingBy(rule.first)); });
        std::vector<DatasetFinding>& findings = match_.remarks.findings;
        const ClassMapping permutation = bestPermutation();
        // A shift also mends most of a rotation, but is not what happened.
        if (const Index fit = fitOf(mappingBy(best->first));
            isFarBetter(fit) && 10 * fit >= 9 * fitOf(permutation)) {
            findings.insert(
                findings.begin(),
                {"class-mapping", fmt::format("{} {}.", best->second, evidence(fit)), best->first});
            return;
        }
        if (const Index fit = fitOf(permutation);
            permutation.size() > 1 && isFarBetter(fit) && 5 * fit >= 4 * voteCount_) {
            Words pairs;
            for (const auto& [own, id] : permutation) {
                if (pairs.size() < 4 && !(present.contains(own) && present.at(own) == id))
                    pairs.push_back(fmt::format("its {} lies on {}", detectorsName(own),
                                                match_.table[match_.ofTruth.at(id)].name));
            }
            findings.insert(
                findings.begin(),
                {"class-mapping", fmt::format("Another order of the detector's classes {}. Mostly, {}.",
                                              evidence(fit), listed(pairs, "and"))});
        }
    }

    const Truth& truth_;
    const Outputs& outputs_;
    /// These count the boxes of each class, with 0 for one that is only named.
    std::map<Index, Index> labelled_, detected_;
    std::map<std::pair<Index, Index>, Index> votes_;
    Index voteCount_ = 0;
    ClassMatch match_;
};

} // namespace

std::optional<int> ClassMatch::placeOfDetected(Index id) const {
    if (ignoresClasses) return 0;
    const auto found = ofDetector.find(id);
    return found == ofDetector.end() ? std::nullopt : std::optional(found->second);
}

std::string ClassMatch::nameOfDetected(Index id) const {
    const std::optional<int> place = placeOfDetected(id);
    return place ? table[*place].name : fmt::format("class {}", id);
}

void checkClassRule(const std::string& rule) {
    const Words rules{"name", "number", "coco", "order", "ignore", "+1", "-1"};
    if (!rule.empty() && !shiftIn(rule) && std::ranges::count(rules, rule) == 0)
        throw Error(unknownWord("rule for classes", rule, rules));
}

ClassMatch matchClasses(const Truth& truth, const Outputs& outputs, const std::string& rule) {
    checkClassRule(rule);
    return ClassMatcher(truth, outputs).match(rule);
}

} // namespace loupe::evaluation
