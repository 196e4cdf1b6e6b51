#include "engine/io/models/model_graph.h"

#include <algorithm>
#include <queue>
#include <set>

#include "engine/io/source.h"

namespace loupe {

Words GraphNode::reads() const {
    Words names = inputs;
    std::erase(names, "");
    names.insert(names.end(), captured.begin(), captured.end());
    return names;
}

void requireNodeCount(std::size_t nodes) {
    constexpr std::size_t mostNodes = 200'000;
    if (nodes > mostNodes) fail("it has more nodes than the limit of {}", grouped(mostNodes));
}

void Graph::sortNodes() {
    std::map<std::string, std::size_t> producers;
    for (std::size_t place = 0; place < nodes.size(); ++place) {
        for (const std::string& output : nodes[place].outputs) producers[output] = place;
    }
    std::vector<std::vector<std::size_t>> readers(nodes.size());
    std::vector<int> waitsFor(nodes.size());
    std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
    for (std::size_t place = 0; place < nodes.size(); ++place) {
        for (const std::string& input : nodes[place].reads()) {
            if (!producers.contains(input)) continue;
            readers[producers.at(input)].push_back(place);
            ++waitsFor[place];
        }
        if (waitsFor[place] == 0) ready.push(place);
    }
    std::vector<GraphNode> sorted;
    while (!ready.empty()) {
        const std::size_t place = ready.top();
        ready.pop();
        sorted.push_back(std::move(nodes[place]));
        for (const std::size_t reader : readers[place]) {
            if (--waitsFor[reader] == 0) ready.push(reader);
        }
    }
    // A TensorFlow loop is a cycle, whose nodes have no order.
    for (std::size_t place = 0; place < nodes.size(); ++place) {
        if (waitsFor[place] > 0) sorted.push_back(std::move(nodes[place]));
    }
    nodes = std::move(sorted);
}

const GraphNode* Graph::producerOf(std::string_view tensor) const {
    const auto found = std::ranges::find_if(
        nodes, [&](const GraphNode& node) { return std::ranges::count(node.outputs, tensor) > 0; });
    return found == nodes.end() ? nullptr : &*found;
}

std::vector<bool> Graph::nodesBehind(const Words& wanted, const Words& given) const {
    std::set<std::string> needed;
    const auto need = [&](const Words& tensors) {
        std::ranges::copy_if(tensors, std::inserter(needed, needed.end()), [&](const std::string& tensor) {
            return std::ranges::count(given, tensor) == 0;
        });
    };
    need(wanted);
    std::vector<bool> behind(nodes.size());
    for (std::size_t place = nodes.size(); place-- > 0;) {
        behind[place] = std::ranges::any_of(
            nodes[place].outputs, [&](const std::string& output) { return needed.contains(output); });
        if (behind[place]) need(nodes[place].reads());
    }
    return behind;
}

std::string DeclaredTensor::text() const {
    std::string extents = !shape ? "of any shape" : shape->empty() ? "scalar" : "";
    for (const Index extent : shape.value_or(Shape{}))
        extents += (extents.empty() ? "" : "×") + (extent < 0 ? "?" : std::to_string(extent));
    return fmt::format("{} {}", dtype ? nameOf(*dtype) : "a value", extents);
}

bool DeclaredTensor::accepts(const Shape& given) const {
    return !shape ||
           std::ranges::equal(*shape, given, [](Index own, Index other) { return own < 0 || own == other; });
}

const DeclaredTensor* ModelGraph::findInput(std::string_view name) const {
    const auto found = std::ranges::find(inputs, name, &DeclaredTensor::name);
    return found == inputs.end() ? nullptr : &*found;
}

Words ModelGraph::tensorNames() const {
    Words names;
    for (const DeclaredTensor& input : inputs) names.push_back(input.name);
    for (const GraphNode& node : nodes) names.insert(names.end(), node.outputs.begin(), node.outputs.end());
    std::erase(names, "");
    return names;
}

std::string plainName(std::string_view tensor) {
    std::string name(tensor.empty() ? "_" : tensor);
    std::ranges::replace_if(
        name, [](unsigned char byte) { return byte < 0x80 && std::isalnum(byte) == 0; }, '_');
    return name;
}

Words plainNames(const Words& tensors) {
    Words names;
    std::set<std::string> taken;
    for (const std::string& tensor : tensors) {
        std::string name = plainName(tensor);
        for (int number = 2; !taken.insert(name).second; ++number)
            name = fmt::format("{}_{}", plainName(tensor), number);
        names.push_back(name);
    }
    return names;
}

std::string unknownTensor(const ModelGraph& model, const std::string& name) {
    const std::optional<std::string> meant = likelyMeant(name, model.tensorNames());
    return fmt::format("the model has no tensor {}{}", io::excerpt(name),
                       meant ? fmt::format("; did you mean \"{}\"?", *meant) : "");
}

std::filesystem::path companionOf(const std::filesystem::path& model, const std::string& location) {
    namespace fs = std::filesystem;
    std::error_code error;
    const fs::path folder = fs::absolute(model).parent_path();
    const fs::path resolved = fs::weakly_canonical(folder / location, error);
    const auto liesIn = [](const fs::path& file, const fs::path& within) {
        const fs::path relative = file.lexically_relative(within);
        return !relative.empty() && *relative.begin() != "..";
    };
    // A download cache makes the model and its weights links into one other folder, which then counts as its
    // own.
    const bool staysInside = liesIn(resolved, fs::weakly_canonical(folder, error)) ||
                             liesIn(resolved, fs::weakly_canonical(model, error).parent_path());
    if (fs::path(location).is_absolute() ||
        !liesIn((folder / location).lexically_normal(), folder.lexically_normal()) || !staysInside)
        fail("its weights are in {}, outside the model's folder; put them beside the model",
             io::excerpt(location));
    return resolved;
}

} // namespace loupe
