#include "engine/dataset/image_pairing.h"

#include <algorithm>
#include <unordered_map>

#include "engine/io/boxes/image_list.h"
#include "engine/io/images/folder.h"
#include "engine/io/text/encoding.h"

namespace loupe {
namespace {

using Pairing = std::vector<std::optional<std::size_t>>;
/// An empty key pairs with nothing.
using PairingKey = std::string (*)(const ImageName&);

std::string wholeNameOf(const ImageName& image) {
    return image.fileName;
}

std::string fileNameIn(const ImageName& image) {
    return std::string(io::baseName(image.fileName));
}

std::string idIn(const ImageName& image) {
    return image.id;
}

/// macOS spells an accent in a file's name in another way than the tool that wrote the labels.
std::string stemOf(const ImageName& image) {
    const std::string_view name = io::baseName(image.shown());
    return io::canonicalName(hasImageExtension(name) ? name.substr(0, name.rfind('.')) : name);
}

std::string numberOfImage(const ImageName& image) {
    const auto number = io::numberInName(image.shown());
    return number ? std::to_string(*number) : "";
}

Pairing pairedBy(PairingKey keyOf, const std::vector<ImageName>& images,
                 const std::vector<ImageName>& others) {
    std::unordered_map<std::string, std::optional<std::size_t>> places;
    for (std::size_t i = 0; i < others.size(); ++i) {
        if (const auto [entry, isNew] = places.try_emplace(keyOf(others[i]), i); !isNew)
            entry->second.reset();
    }
    places.erase("");
    Pairing pairing(images.size());
    std::vector<int> claims(others.size());
    for (std::size_t i = 0; i < images.size(); ++i) {
        if (const auto found = places.find(keyOf(images[i])); found != places.end())
            pairing[i] = found->second;
        if (pairing[i]) ++claims[*pairing[i]];
    }
    for (std::optional<std::size_t>& place : pairing) {
        if (place && claims[*place] > 1) place.reset();
    }
    return pairing;
}

bool haveFileNames(const std::vector<ImageName>& images) {
    return std::ranges::any_of(images, [](const ImageName& image) { return !image.fileName.empty(); });
}

} // namespace

Pairing pairImages(const std::vector<ImageName>& images, const std::vector<ImageName>& others) {
    // Two files that name their images may each number them in their own way.
    const std::vector<PairingKey> rules = haveFileNames(images) && haveFileNames(others)
                                              ? std::vector<PairingKey>{wholeNameOf, fileNameIn, stemOf}
                                              : std::vector<PairingKey>{idIn, stemOf, numberOfImage};
    Pairing best(images.size());
    std::size_t most = 0;
    for (const PairingKey rule : rules) {
        if (most == std::min(images.size(), others.size())) break;
        Pairing pairing = pairedBy(rule, images, others);
        const std::size_t paired = images.size() - std::ranges::count(pairing, std::optional<std::size_t>());
        if (paired > most) best = std::move(pairing);
        most = std::max(most, paired);
    }
    return best;
}

} // namespace loupe
