#include "ui/render/viewpoint.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include "ui/text.h"

namespace loupe {
namespace {

const Words colourMapNames{"grey", "viridis", "diverging"};
const Words modeNames{"map", "side-by-side", "wipe"};
const Words fateNames{"kept", "suppressed", "low score", "not reached"};

std::string textIn(const QJsonValue& value) {
    return value.toString().toStdString();
}

template <class Enum>
std::optional<Enum> named(const Words& names, const QJsonValue& value) {
    const auto found = std::ranges::find(names, textIn(value));
    return found == names.end() ? std::nullopt : std::optional(static_cast<Enum>(found - names.begin()));
}

template <class Enum>
QJsonValue nameIn(const Words& names, std::optional<Enum> value) {
    return value ? QJsonValue(qt(names.at(static_cast<std::size_t>(*value)))) : QJsonValue();
}

std::optional<Index> wholeIn(const QJsonValue& value) {
    return value.isDouble() ? std::optional<Index>(value.toInteger()) : std::nullopt;
}

QJsonValue valueOf(std::optional<Index> number) {
    return number ? QJsonValue(qint64{*number}) : QJsonValue();
}

QJsonValue valueOf(const std::string& text) {
    return text.empty() ? QJsonValue() : QJsonValue(qt(text));
}

} // namespace

Viewpoint Viewpoint::fromJson(std::string_view json) {
    const QJsonObject object = QJsonDocument::fromJson(qt(json).toUtf8()).object();
    Viewpoint point;
    ViewRequest& view = point.view;
    view.subject = Reference::parse(textIn(object["step"]));
    view.kind = named<ViewKind>(viewNames(), object["kind"]).value_or(ViewKind::BeforeAfter);
    view.difference = {textIn(object["with"]),
                       {std::max(0.0, object["atol"].toDouble()), std::max(0.0, object["rtol"].toDouble())},
                       named<DifferenceMode>(modeNames, object["mode"]).value_or(DifferenceMode::Map),
                       std::clamp(object["wipe"].toDouble(0.5), 0.0, 1.0)};
    if (object["box_tolerance"].toDouble(-1) >= 0)
        view.difference.tolerance.box = object["box_tolerance"].toDouble();
    view.slice = {wholeIn(object["batch"]).value_or(0), wholeIn(object["channel"]).value_or(-1)};
    if (object["channels_first"].isBool()) view.slice.channelsFirst = object["channels_first"].toBool();
    view.boxes = {wholeIn(object["round"]), named<BoxFate>(fateNames, object["fate"]),
                  wholeIn(object["class"])};
    if (object["score_over"].isDouble()) view.boxes.scoreOver = object["score_over"].toDouble();
    view.before = textIn(object["before"]);
    view.focus = Reference::parse(textIn(object["focus"]));
    view.colourMap = named<ColourMap>(colourMapNames, object["colour_map"]);
    const QJsonObject ranges = object["ranges"].toObject();
    for (const QString& tensor : ranges.keys()) {
        const std::pair range(ranges[tensor][0].toDouble(), ranges[tensor][1].toDouble());
        if (range.first < range.second) view.ranges[Reference::parse(tensor.toStdString())] = range;
    }

    const QJsonValue crop = object["crop"];
    const QRectF part =
        QRectF(crop[0].toDouble(), crop[1].toDouble(), crop[2].toDouble(), crop[3].toDouble()) & point.crop;
    if (std::min(part.width(), part.height()) > 1e-9) point.crop = part;
    point.camera = {point.crop.center(), std::clamp(object["zoom"].toDouble(1), 1e-3, 1e6)};
    point.pick.box = wholeIn(object["box"]).value_or(-1);
    if (object["pixel"].isArray())
        point.pick.pixel = QPoint(object["pixel"][0].toInt(), object["pixel"][1].toInt());
    return point;
}

std::string Viewpoint::json() const {
    QJsonObject object;
    const auto put = [&](const char* key, const QJsonValue& value) {
        if (!value.isNull()) object[key] = value;
    };
    put("step", valueOf(view.subject.text()));
    put("kind", nameIn(viewNames(), std::optional(view.kind)));
    if (view.slice.batch != 0) put("batch", valueOf(view.slice.batch));
    if (view.slice.channel >= 0) put("channel", valueOf(view.slice.channel));
    if (view.slice.channelsFirst) put("channels_first", *view.slice.channelsFirst);
    put("round", valueOf(view.boxes.round));
    put("fate", nameIn(fateNames, view.boxes.fate));
    put("class", valueOf(view.boxes.classId));
    if (view.boxes.scoreOver) put("score_over", *view.boxes.scoreOver);
    put("before", valueOf(view.before));
    put("focus", valueOf(view.focus.text()));
    put("colour_map", nameIn(colourMapNames, view.colourMap));
    if (view.kind == ViewKind::Difference) {
        const DifferenceRequest& difference = view.difference;
        put("with", valueOf(difference.against));
        put("mode", nameIn(modeNames, std::optional(difference.mode)));
        if (difference.mode == DifferenceMode::Wipe) put("wipe", difference.wipe);
        if (difference.tolerance.atol > 0) put("atol", difference.tolerance.atol);
        if (difference.tolerance.rtol > 0) put("rtol", difference.tolerance.rtol);
        if (difference.tolerance.box) put("box_tolerance", *difference.tolerance.box);
    }
    QJsonObject ranges;
    for (const auto& [tensor, range] : view.ranges)
        ranges[qt(tensor.text())] = QJsonArray{range.first, range.second};
    if (!ranges.isEmpty()) put("ranges", ranges);
    put("crop", QJsonArray{crop.x(), crop.y(), crop.width(), crop.height()});
    put("zoom", camera.zoom);
    if (pick.box >= 0) put("box", valueOf(pick.box));
    if (pick.pixel) put("pixel", QJsonArray{pick.pixel->x(), pick.pixel->y()});
    return QJsonDocument(object).toJson(QJsonDocument::Compact).toStdString();
}

} // namespace loupe
