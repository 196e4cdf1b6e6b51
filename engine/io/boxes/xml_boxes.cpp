#include "engine/io/boxes/xml_boxes.h"

#include <algorithm>
#include <pugixml.hpp>

#include "engine/io/boxes/drawn_labels.h"
#include "engine/io/text/cells.h"

namespace loupe::io {
namespace {

/// Its errors name the line.
class XmlFile {
public:
    explicit XmlFile(const std::string& text) : text_(text) {
        const auto parsed =
            document_.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
        if (!parsed)
            fail("line {}: the XML is cut short or not valid: {}", lineAt(parsed.offset),
                 parsed.description());
    }

    pugi::xml_node root() const { return document_.document_element(); }
    pugi::xml_node child(pugi::xml_node parent, const char* name) const {
        const pugi::xml_node found = parent.child(name);
        if (!found) fail("line {}: <{}> has no <{}>", lineAt(parent.offset_debug()), parent.name(), name);
        return found;
    }
    /// `content` is some text of the node's.
    double number(pugi::xml_node node, std::string_view content) const {
        content = trimmed(content);
        const auto value = numberInText(content, content.find('.') == content.npos ? ',' : '.');
        if (!value)
            fail("line {}, <{}>: expected a number, got {}", lineAt(node.offset_debug()), node.name(),
                 excerpt(content));
        return *value;
    }
    double numberUnder(pugi::xml_node parent, const char* name) const {
        return number(child(parent, name), child(parent, name).child_value());
    }

private:
    Index lineAt(std::ptrdiff_t offset) const {
        return 1 + std::ranges::count(text_.substr(0, std::max<std::ptrdiff_t>(offset, 0)), '\n');
    }

    std::string_view text_;
    pugi::xml_document document_;
};

BoxList readVoc(const XmlFile& file, Source& source) {
    const pugi::xml_node root = file.root();
    BoxList list{.format = "Pascal VOC"};
    if (const std::string_view image = trimmed(root.child_value("filename")); !image.empty())
        list.images.add(image);
    const std::array size{root.child("size").child("width").text().as_double(),
                          root.child("size").child("height").text().as_double()};
    if (list.images.size() == 1 && size[0] > 0 && size[1] > 0) list.images[0].size = size;
    const char* scoreName = root.child("object").child("score") ? "score" : "confidence";
    const bool scored = !root.child("object").child(scoreName).empty();
    // Only an object's own box counts, not those of its parts.
    for (const pugi::xml_node object : root.children("object")) {
        source.advanceSometimes(list.boxes.size(), 0);
        const pugi::xml_node box = file.child(object, "bndbox");
        list.boxes.push_back({file.numberUnder(box, "xmin"), file.numberUnder(box, "ymin"),
                              file.numberUnder(box, "xmax"), file.numberUnder(box, "ymax")});
        list.classes.add(trimmed(file.child(object, "name").child_value()));
        if (scored) list.scores.push_back(file.numberUnder(object, scoreName));
    }
    return list;
}

void addCvatShape(DrawnLabels& labels, const XmlFile& file, pugi::xml_node shape, std::string_view label) {
    const auto number = [&](const char* name) { return file.number(shape, shape.attribute(name).value()); };
    const std::string kind = shape.name();
    if (kind == "box") {
        const Box box{number("xtl"), number("ytl"), number("xbr"), number("ybr")};
        labels.addTurned(box, shape.attribute("rotation") ? number("rotation") : 0, (box[0] + box[2]) / 2,
                         (box[1] + box[3]) / 2, label);
    } else if (kind == "polygon") {
        std::vector<double> points;
        for (const std::string_view each : split(shape.attribute("points").value(), ",;"))
            points.push_back(file.number(shape, each));
        labels.addBounds(points, label, kind);
    } else if (shape.type() == pugi::node_element) {
        labels.skip(excerpt(kind) + " shape");
    }
}

BoxList readCvat(const XmlFile& file, Source& source) {
    DrawnLabels labels("CVAT", source);
    for (const pugi::xml_node image : file.root().children("image")) {
        labels.startImage(image.attribute("name").value(), image.attribute("width").as_double(),
                          image.attribute("height").as_double());
        for (const pugi::xml_node shape : image.children())
            addCvatShape(labels, file, shape, shape.attribute("label").value());
    }
    for (const pugi::xml_node track : file.root().children("track")) {
        for (const pugi::xml_node shape : track.children()) {
            // A track ends with a shape that marks its object as out of view.
            if (!shape.attribute("frame") || shape.attribute("outside").as_bool()) continue;
            labels.startImage(shape.attribute("frame").value(), 0, 0);
            addCvatShape(labels, file, shape, track.attribute("label").value());
        }
    }
    BoxList list = labels.finish();
    list.images.areFrames = !file.root().child("track").empty();
    return list;
}

} // namespace

LoadedFile readXmlBoxes(const std::string& text, Source& source) {
    const XmlFile file(text);
    const std::string root = lowered(file.root().name());
    const bool isCvat = root == "annotations" && (file.root().child("version") || file.root().child("image"));
    if (root != "annotation" && !isCvat)
        fail(
            "this XML starts with {}, but Pascal VOC starts with \"annotation\", and CVAT has \"image\" "
            "within \"annotations\"",
            excerpt(file.root().name()));
    return finishBoxes(isCvat ? readCvat(file, source) : readVoc(file, source), source);
}

} // namespace loupe::io
