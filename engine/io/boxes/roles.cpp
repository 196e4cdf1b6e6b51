#include <algorithm>

#include "engine/io/boxes/columns.h"
#include "engine/io/text/cells.h"

namespace loupe::io {
namespace {

/// The spellings have no case or punctuation. Bars divide them into ranks, the most specific first.
constexpr std::pair<Role, std::string_view> spellings[] = {
    {Role::X1, "x1 xmin minx left xleft leftx xtl tlx topleftx xtopleft upperleftx xstart startx | l"},
    {Role::Y1, "y1 ymin miny top ytop topy ytl tly toplefty ytopleft upperlefty ystart starty | t"},
    {Role::X2,
     "x2 xmax maxx right xright rightx xbr brx bottomrightx xbottomright lowerrightx xend endx | r"},
    {Role::Y2,
     "y2 ymax maxy bottom ybottom bottomy ybr bry bottomrighty ybottomright lowerrighty yend endy | b"},
    {Role::X, "x | x0"},
    {Role::Y, "y | y0"},
    {Role::CentreX, "cx xc xcenter xcentre centerx centrex xctr ctrx xmid midx"},
    {Role::CentreY, "cy yc ycenter ycentre centery centrey yctr ctry ymid midy"},
    {Role::Width, "w bw | width breite largeur"},
    {Role::Height, "h bh | height höhe hoehe hauteur"},
    {Role::WholeBox,
     "xyxy xywh cxcywh yxyx xyxyn xywhn | box boxes bbox bboxes boundingbox boundingboxes box2d "
     "bndbox | rect rectangle coordinates coords"},
    {Role::Angle,
     "angle angles angledeg angledegrees anglerad angleradians theta thetadeg thetarad | rotation "
     "rotationdeg rotationrad"},
    {Role::Score,
     "score scores | confidence confidences conf confs confidencescore confscore konfidenz | "
     "probability probabilities prob probs classscore classconfidence classconf classprob "
     "clsconf clsscore clsprob detconf detscore | "
     "objectness objconf certainty"},
    {Role::Class,
     "classid classids classindex classidx clsid categoryid categoryids catid labelid labelids | "
     "class classes cls klasse classe | category categories | label labels"},
    {Role::ClassName,
     "classname classnames categoryname labelname classlabel displayname | name names | "
     "object objectname objecttype type tag"},
    {Role::Image,
     "imageid imgid | image img imagename imgname imagefile imagefilename imagepath imgpath filename "
     "file filepath path | frame frameid frameindex frameidx framenumber framenum frameno"},
};

const std::map<std::string_view, NamedRole>& rolesBySpelling() {
    static const auto roles = [] {
        std::map<std::string_view, NamedRole> all;
        for (const auto& [role, words] : spellings) {
            int rank = 0;
            for (const std::string_view word : split(words, " ")) {
                if (word == "|") {
                    rank += 2;
                } else {
                    all[word] = {role, rank};
                }
            }
        }
        return all;
    }();
    return roles;
}

/// Returns the name in lower case, without punctuation or a unit in brackets.
std::string normalisedName(std::string_view name) {
    std::string word = lowered(name.substr(0, name.find_first_of("([", 1)));
    std::erase_if(
        word, [](unsigned char c) { return c < 0x80 && !(c >= 'a' && c <= 'z') && !(c >= '0' && c <= '9'); });
    for (std::size_t at = 0; (at = word.find("\u00A0")) != word.npos;) word.erase(at, 2);
    return word;
}

/// Finds the columns whose names best fit each role.
class RoleMatcher {
public:
    explicit RoleMatcher(const Words& names) : names_(names) {
        for (const std::string& name : names) roles_.push_back(roleOf(name));
        const auto has = [&](std::string_view end) {
            return std::ranges::any_of(names, [&](const std::string& name) {
                return roleOf(name).role != Role::Other && normalisedName(name).ends_with(end);
            });
        };
        // Without l and t, the letters r and b are more likely colours, and t a time.
        Words letters;
        for (const std::string& name : names) letters.push_back(normalisedName(name));
        const bool edges = std::ranges::count(letters, "l") > 0 && std::ranges::count(letters, "t") > 0;
        for (std::size_t i = 0; i < names.size() && !edges; ++i) {
            if (letters[i].size() == 1 && roles_[i].role <= Role::Y2) roles_[i] = {};
        }

        // Beside x0 and y0, x1 and y1 are the second corner.
        if (!has("x0") || !has("x1") || has("x2")) return;
        const std::map<Role, Role> shifted{
            {Role::X, Role::X1}, {Role::Y, Role::Y1}, {Role::X1, Role::X2}, {Role::Y1, Role::Y2}};
        for (NamedRole& named : roles_) {
            if (shifted.contains(named.role)) named.role = shifted.at(named.role);
        }
    }

    std::vector<std::size_t> bestFor(Role role) const {
        std::vector<std::size_t> best;
        for (std::size_t i = 0; i < roles_.size(); ++i) {
            if (roles_[i].role != role) continue;
            if (!best.empty() && roles_[i].rank < roles_[best[0]].rank) best.clear();
            if (best.empty() || roles_[i].rank == roles_[best[0]].rank) best.push_back(i);
        }
        return best;
    }

    std::optional<std::size_t> take(Role role, std::string& clash) const {
        const std::vector<std::size_t> best = bestFor(role);
        if (best.size() > 1)
            clash = fmt::format("{} and {}", excerpt(names_[best[0]]), excerpt(names_[best[1]]));
        return best.empty() ? std::nullopt : std::optional(best[0]);
    }

private:
    const Words& names_;
    std::vector<NamedRole> roles_;
};

void findBox(const RoleMatcher& matcher, const Words& names, Columns& columns) {
    struct Form {
        std::array<Role, 4> roles;
        std::string_view format;
        Certainty certainty = Certainty::Stated;
    };
    using enum Role;
    constexpr Form forms[] = {
        {{X1, Y1, X2, Y2}, "xyxy"},
        {{X1, Y1, Width, Height}, "xywh"},
        {{CentreX, CentreY, Width, Height}, "cxcywh"},
        {{X, Y, X2, Y2}, "xyxy"},
        {{X, Y, Width, Height}, "xywh", Certainty::CornerOrCentre},
    };
    const auto fits = [&](const Form& form) {
        return std::ranges::none_of(form.roles, [&](Role role) { return matcher.bestFor(role).empty(); });
    };
    // Corners beside a centre and an angle are the upright bounds of that box.
    const bool hasAngle = !matcher.bestFor(Angle).empty();
    for (const Form& form : std::span(forms).subspan(hasAngle && fits(forms[2]) ? 2 : 0)) {
        if (!fits(form)) continue;
        for (const Role role : form.roles) columns.box.push_back(*matcher.take(role, columns.clash));
        columns.format = &boxFormatNamed(form.format);
        columns.certainty = form.certainty;
        // With x3, these are the corners of a rotated box, whose first two make an edge and not a diagonal.
        if (std::ranges::any_of(names,
                                [](const std::string& name) { return normalisedName(name) == "x3"; })) {
            columns.clash = "\"x2\" and \"x3\"";
        }
        return;
    }
    const std::vector<std::size_t> whole = matcher.bestFor(WholeBox);
    if (whole.empty()) return;
    columns.box = whole.size() == 4 ? whole : std::vector{whole[0]};
    // Ultralytics means the centre by xywh and others the corner, so only these names settle it.
    for (const std::string_view name : {"xyxy", "yxyx", "cxcywh"}) {
        if (normalisedName(names[whole[0]]).find(name) == std::string::npos) continue;
        columns.format = &boxFormatNamed(name);
        columns.certainty = Certainty::Customary;
    }
}

} // namespace

NamedRole roleOf(std::string_view name) {
    const std::string whole = normalisedName(name);
    const auto& roles = rolesBySpelling();
    for (const std::string_view prefix : {"", "boundingbox", "bndbox", "bbox", "boxes", "box", "bb", "rect",
                                          "detection", "det", "predicted", "pred", "object", "obj"}) {
        for (const std::string_view suffix :
             {"", "px", "pixel", "pixels", "norm", "normalized", "normalised", "rel", "abs", "coord"}) {
            if (whole.size() <= prefix.size() + suffix.size() || !whole.starts_with(prefix) ||
                !whole.ends_with(suffix))
                continue;
            const auto found = roles.find(
                std::string_view(whole).substr(prefix.size(), whole.size() - prefix.size() - suffix.size()));
            if (found == roles.end()) continue;
            const auto [role, rank] = found->second;
            // A prefix makes a coordinate more specific ("bbox_width" beats the image's "width"), and any
            // other role less so ("box_type" loses to "type").
            if (role <= Role::Height) return {role, rank - !prefix.empty()};
            return {role, rank + !prefix.empty()};
        }
    }
    // The four columns of a box may be numbered, as in bbox_0 to bbox_3.
    const bool numbered = whole.size() > 3 && whole.back() >= '0' && whole.back() <= '4';
    const auto found =
        numbered ? roles.find(std::string_view(whole).substr(0, whole.size() - 1)) : roles.end();
    return found != roles.end() && found->second.role == Role::WholeBox ? found->second : NamedRole{};
}

Columns columnsNamed(const Words& names) {
    const RoleMatcher matcher(names);
    Columns columns;
    findBox(matcher, names, columns);
    columns.score = matcher.take(Role::Score, columns.clash);
    if (columns.format->kind != BoxFormat::Kind::Corners || columns.certainty == Certainty::Unknown)
        columns.angle = matcher.take(Role::Angle, columns.clash);
    const std::string angleName = columns.angle ? lowered(names[*columns.angle]) : "";
    columns.angleUnit = angleName.find("deg") != std::string::npos   ? "degrees"
                        : angleName.find("rad") != std::string::npos ? "radians"
                                                                     : "";
    columns.classId = matcher.take(Role::Class, columns.clash);
    std::string ignoredClash;
    columns.className = matcher.take(Role::ClassName, ignoredClash);
    columns.image = matcher.take(Role::Image, ignoredClash);
    for (std::size_t i = 0; i < names.size(); ++i) {
        // A second class column, such as "label" beside "class_id", holds the names.
        const bool spareClass = i != columns.classId && roleOf(names[i]).role == Role::Class;
        if (spareClass && !columns.className) columns.className = i;
        const bool used = std::ranges::count(columns.box, i) > 0 || i == columns.score ||
                          i == columns.angle || i == columns.classId || i == columns.className ||
                          i == columns.image;
        if (!used && !normalisedName(names[i]).empty()) columns.unused.push_back(names[i]);
    }
    if (!columns.classId) std::swap(columns.classId, columns.className);
    return columns;
}

Columns columnsFromOption(std::string_view text, std::size_t count) {
    Words names;
    for (const std::string_view name : split(text, ", ")) {
        if (name != "-" && roleOf(name).role == Role::Other) {
            throw Error(unknownWord("column", name,
                                    {"x1", "y1", "x2", "y2", "left", "top", "cx", "cy", "w", "h", "box",
                                     "angle", "score", "class", "name", "image", "-"}));
        }
        names.insert(names.end(), name == "box" ? 4 : 1, std::string(name));
    }
    if (names.size() > count) fail("\"columns\" names {} columns, but there are {}", names.size(), count);
    Columns columns = columnsNamed(names);
    if (columns.box.empty()) fail("\"columns\" must name a box, such as x1,y1,x2,y2 or cx,cy,w,h");
    if (!columns.clash.empty()) fail("\"columns\" has both {}", columns.clash);
    return columns;
}

} // namespace loupe::io
