#include "engine/io/boxes/voc.h"

#include <algorithm>
#include <pugixml.hpp>

#include "engine/io/boxes/box_list.h"
#include "engine/io/text/cells.h"

namespace loupe::io {

LoadedFile readVoc(const std::string& text, Source& source) {
    const auto lineAt = [&](std::ptrdiff_t offset) {
        return 1 + std::ranges::count(std::string_view(text).substr(0, std::max<std::ptrdiff_t>(offset, 0)),
                                      '\n');
    };
    pugi::xml_document document;
    const auto parsed =
        document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
    if (!parsed)
        fail("line {}: the XML is cut short or not valid: {}", lineAt(parsed.offset), parsed.description());
    const pugi::xml_node root = document.document_element();
    if (lowered(root.name()) != "annotation") {
        fail("this XML starts with {}, but Pascal VOC starts with \"annotation\"", excerpt(root.name()));
    }

    const auto child = [&](pugi::xml_node parent, const char* name) {
        const pugi::xml_node found = parent.child(name);
        if (!found) fail("line {}: <{}> has no <{}>", lineAt(parent.offset_debug()), parent.name(), name);
        return found;
    };
    const auto number = [&](pugi::xml_node node) {
        const std::string_view content = trimmed(node.child_value());
        const auto value = numberInText(content, content.find('.') == content.npos ? ',' : '.');
        if (!value)
            fail("line {}, <{}>: expected a number, got {}", lineAt(node.offset_debug()), node.name(),
                 excerpt(content));
        return *value;
    };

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
        const pugi::xml_node box = child(object, "bndbox");
        list.boxes.push_back({number(child(box, "xmin")), number(child(box, "ymin")),
                              number(child(box, "xmax")), number(child(box, "ymax"))});
        list.classes.add(trimmed(child(object, "name").child_value()));
        if (scored) list.scores.push_back(number(child(object, scoreName)));
    }
    return finishBoxes(std::move(list), source);
}

} // namespace loupe::io
