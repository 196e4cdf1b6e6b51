#include "engine/evaluation/evidence.h"

#include <fmt/compile.h>

#include "engine/analysis/quoting.h"
#include "engine/boxes/decisions.h"
#include "engine/io/text/csv_cell.h"

namespace loupe::evaluation {
namespace {

/// JSON has no infinity, and a score may be one.
double finite(double value) {
    return std::clamp(value, -1e308, 1e308);
}

std::string rectJson(const Rect& rect) {
    return fmt::format(FMT_COMPILE("[{}, {}, {}, {}]"), rect.x, rect.y, rect.width, rect.height);
}

std::string cocoJson(const CocoNumbers& coco) {
    Words members;
    for (std::size_t i = 0; i < coco.values.size(); ++i)
        members.push_back(fmt::format(R"("{}": {})", CocoNumbers::names[i], coco.values[i]));
    return fmt::format("{{{}}}", fmt::join(members, ", "));
}

std::string countsMembers(const Counts& counts) {
    return fmt::format(R"("objects": {}, "found": {}, "missed": {}, "spurious": {})", counts.objects,
                       counts.found, counts.missed(), counts.spurious);
}

template <std::size_t count>
std::string talliesJson(const std::array<Tally, count>& tallies, const std::array<ErrorWords, count>& words) {
    Words members;
    for (std::size_t i = 0; i < count; ++i)
        members.push_back(fmt::format(R"("{}": {{"count": {}, "ap50_gain": {}}})", words[i].key,
                                      tallies[i].count, tallies[i].gain));
    return fmt::format("{{\n  {}}}", fmt::join(members, ",\n  "));
}

/// Writes the parts of one side. What many of its lines repeat is quoted once.
class SideWriter {
public:
    SideWriter(const Score& score, const std::function<void(std::string_view)>& write)
        : score_(score), write_(write) {
        for (std::size_t image = 0; image < score.truth->size(); ++image)
            ids_.push_back(score.truth->idJson(image));
        for (const ClassEntry& entry : score.classes.table) names_.push_back(jsonString(entry.name));
    }

    template <class Range, class Item>
    void list(std::string_view key, const Range& range, Item item) {
        fmt::memory_buffer text;
        fmt::format_to(fmt::appender(text), ",\n \"{}\": [", key);
        std::string_view separator = "\n  ";
        for (const auto& each : range) {
            text.append(std::exchange(separator, ",\n  "));
            item(text, each);
            if (text.size() < 1 << 16) continue;
            write_({text.data(), text.size()});
            text.clear();
        }
        text.push_back(']');
        write_({text.data(), text.size()});
    }

    void addMiss(fmt::memory_buffer& text, const Miss& miss) const {
        fmt::format_to(fmt::appender(text),
                       R"({{"image": {}, "truth": {}, "cause": "{}", "class": {}, "bbox": {}, "candidate": )",
                       ids_[miss.image], miss.object.id, wordsOf(miss.cause).key,
                       names_[score_.classes.placeOfLabel(miss.object.classId)], rectJson(miss.object.rect));
        if (!miss.candidate) return text.append(std::string_view("null}"));
        const Candidate& box = *miss.candidate;
        fmt::format_to(
            fmt::appender(text), R"({{"bbox": {}, "score": {}, "class": {}, "iou": {}, "fate": "{}"{}}}}})",
            rectJson(box.rect), finite(box.score), jsonString(score_.classes.nameOfDetected(box.classId)),
            miss.overlap, fateName(box.fate), box.place ? fmt::format(R"(, "index": {})", *box.place) : "");
    }

    void misses(std::string_view key, const std::vector<std::size_t>& places) {
        list(key, places,
             [&](fmt::memory_buffer& text, std::size_t place) { addMiss(text, score_.missed[place]); });
    }

    void failures() {
        list("failed", score_.failed, [&](fmt::memory_buffer& text, std::size_t image) {
            fmt::format_to(fmt::appender(text), R"({{"image": {}, "name": {}, "error": {}}})", ids_[image],
                           jsonString(score_.truth->nameOf(image).shown()),
                           jsonString(score_.outputs.images[image]->error));
        });
    }

    void classes() {
        std::vector<std::size_t> scored;
        for (std::size_t place = 0; place < names_.size() && score_.classes.table[place].isScored; ++place)
            scored.push_back(place);
        list("classes", scored, [&](fmt::memory_buffer& text, std::size_t place) {
            const ClassScore& each = score_.byClass[place];
            fmt::format_to(fmt::appender(text), R"({{"id": {}, "name": {}, {}, "ap": {}, "ap50": {}}})",
                           score_.classes.table[place].id, names_[place], countsMembers(each.counts), each.ap,
                           each.ap50);
        });
    }

    void errors() {
        list("missed", score_.missed,
             [&](fmt::memory_buffer& text, const Miss& miss) { addMiss(text, miss); });
        list("spurious", score_.spurious, [&](fmt::memory_buffer& text, const Spurious& spurious) {
            const auto& [rect, score, classId] = score_.boxOf(spurious);
            fmt::format_to(
                fmt::appender(text),
                FMT_COMPILE(
                    R"({{"image": {}, "kind": "{}", "class": {}, "score": {}, "bbox": [{}, {}, {}, {}])"),
                ids_[spurious.image], wordsOf(spurious.kind).key,
                names_[score_.classes.placeOfDetected(classId).value()], finite(score), rect.x, rect.y,
                rect.width, rect.height);
            if (spurious.kind != SpuriousKind::Background)
                fmt::format_to(
                    fmt::appender(text), FMT_COMPILE(R"(, "truth": {}, "iou": {})"),
                    score_.truth->set.images[spurious.image].annotations[spurious.object].id.value(),
                    spurious.overlap);
            text.push_back('}');
        });
    }

private:
    const Score& score_;
    const std::function<void(std::string_view)>& write_;
    Words ids_, names_;
};

std::string linesJson(const Words& items) {
    return fmt::format("[\n{}\n]", fmt::join(items, ",\n"));
}

} // namespace

void writeEvaluationJson(const Evaluation& evaluation, const std::function<void(std::string_view)>& write) {
    const Score& score = evaluation.here;
    SideWriter here(score, write);
    write(
        fmt::format("{{\"coco\": {},\n \"images\": {}, \"counts\": {{{}}}, \"network_runs\": {},\n "
                    "\"causes\": {},\n \"kinds\": {},\n \"notes\": {}",
                    cocoJson(score.coco), score.images, countsMembers(score.counts), evaluation.networkRuns,
                    talliesJson(score.causes, causeWords), talliesJson(score.kinds, spuriousWords),
                    textsJson(evaluation.remarks.notes)));
    here.list("findings", evaluation.remarks.findings,
              [](fmt::memory_buffer& text, const DatasetFinding& finding) {
                  fmt::format_to(
                      fmt::appender(text), R"({{"code": "{}", "message": {}{}}})", finding.code,
                      jsonString(finding.message),
                      finding.classRule.empty() ? "" : R"(, "classes": )" + jsonString(finding.classRule));
              });
    here.failures();
    here.classes();
    if (!evaluation.sweep.empty()) {
        here.list("sweep", evaluation.sweep, [](fmt::memory_buffer& text, const SweepPoint& point) {
            fmt::format_to(
                fmt::appender(text),
                R"({{"value": {}, "ap": {}, "ap50": {}, "precision": {}, "recall": {}, "f1": {}, "failed": {}}})",
                point.value, point.coco.ap(), point.coco.ap50(), point.counts.precision(),
                point.counts.recall(), point.counts.f1(), point.failed);
        });
        const auto valueOf = [](const SweepPoint* point) {
            return point ? fmt::format("{}", point->value) : "null";
        };
        write(fmt::format(",\n \"best\": {{\"ap\": {}, \"f1\": {}}}", valueOf(evaluation.bestByAp()),
                          valueOf(evaluation.bestByF1())));
    }
    if (evaluation.there) {
        SideWriter there(*evaluation.there, write);
        write(fmt::format(",\n \"there\": {{\"with\": {}, \"coco\": {}, \"counts\": {{{}}}",
                          jsonString(evaluation.thereTitle), cocoJson(evaluation.there->coco),
                          countsMembers(evaluation.there->counts)));
        there.failures();
        write("}");
        there.misses("lost", evaluation.lost);
        here.misses("gained", evaluation.gained);
    }
    here.errors();
    write("}\n");
}

std::string missesCsv(const Evaluation& evaluation) {
    std::string text =
        "image,file,truth,class,x,y,width,height,cause,candidate_score,candidate_class,candidate_iou";
    text += evaluation.there ? ",missed\n" : "\n";
    const auto addLine = [&](const Score& score, const Miss& miss, std::string_view where) {
        const auto& [x, y, width, height] = miss.object.rect;
        const ImageName& name = score.truth->nameOf(miss.image);
        const std::filesystem::path& photo = evaluation.photos->files[miss.image];
        text += fmt::format("{},{},{},{},{:.7g},{:.7g},{:.7g},{:.7g},{},", csvCell(name.id),
                            csvCell(name.fileName.empty() ? photo.filename().string() : name.fileName),
                            miss.object.id, csvCell(score.classNameOf(miss.object)), x, y, width, height,
                            wordsOf(miss.cause).key);
        text += miss.candidate ? fmt::format("{:.7g},{},{:.4f}", miss.candidate->score,
                                             csvCell(score.classes.nameOfDetected(miss.candidate->classId)),
                                             miss.overlap)
                               : ",,";
        text += evaluation.there ? fmt::format(",{}\n", where) : "\n";
    };
    for (std::size_t place = 0; place < evaluation.here.missed.size(); ++place)
        addLine(evaluation.here, evaluation.here.missed[place],
                std::ranges::binary_search(evaluation.gained, place) ? "only here" : "here");
    for (const std::size_t place : evaluation.lost)
        addLine(evaluation.there.value(), evaluation.there->missed[place], "only there");
    return text;
}

std::string cocoResults(const Score& score) {
    Words items;
    for (std::size_t image = 0; image < score.truth->size(); ++image) {
        if (!score.outputs.images[image]) continue;
        const std::string id = score.truth->idJson(image);
        for (const ScoredBox& box : score.outputs.images[image]->detections) {
            const ClassEntry& entry = score.classes.table[score.classes.placeOfDetected(box.classId).value()];
            if (entry.isScored)
                items.push_back(
                    fmt::format(R"({{"image_id": {}, "category_id": {}, "bbox": {}, "score": {}}})", id,
                                entry.id, rectJson(box.rect), finite(box.score)));
        }
    }
    return linesJson(items) + '\n';
}

std::string cocoTruth(const Score& score) {
    Words images, categories, annotations;
    for (std::size_t image = 0; image < score.truth->size(); ++image) {
        if (!score.outputs.images[image]) continue;
        const std::string id = score.truth->idJson(image);
        const std::optional<ImageSize>& size = score.outputs.images[image]->size;
        const std::string& fileName = score.truth->nameOf(image).fileName;
        images.push_back(fmt::format(
            R"({{"id": {}{}{}}})", id, fileName.empty() ? "" : R"(, "file_name": )" + jsonString(fileName),
            size ? fmt::format(R"(, "width": {}, "height": {})", (*size)[0], (*size)[1]) : ""));
        for (const Object& object : score.objectsOf(image))
            annotations.push_back(fmt::format(
                R"({{"id": {}, "image_id": {}, "category_id": {}, "bbox": {}, "area": {}, "iscrowd": {:d}}})",
                object.id, id, score.classes.table[score.classes.placeOfLabel(object.classId)].id,
                rectJson(object.rect), object.area, object.isCrowd));
    }
    for (const ClassEntry& entry : score.classes.table) {
        if (entry.isScored)
            categories.push_back(
                fmt::format(R"({{"id": {}, "name": {}}})", entry.id, jsonString(entry.name)));
    }
    return fmt::format("{{\"info\": {{}},\n\"images\": {},\n\"categories\": {},\n\"annotations\": {}}}\n",
                       linesJson(images), linesJson(categories), linesJson(annotations));
}

} // namespace loupe::evaluation
