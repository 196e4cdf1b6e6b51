#include "engine/io/source.h"

#include "engine/io/json.h"

namespace loupe::io {

void Source::beginStage(double until) {
    stageStart_ = reported_;
    stageEnd_ = std::max(until, reported_);
}

void Source::advance(std::uint64_t done, std::uint64_t total) {
    throwIfCancelled(control_.stop);
    const double share = done < total ? static_cast<double>(done) / static_cast<double>(total) : 1;
    const double fraction = std::min(1.0, stageStart_ + (stageEnd_ - stageStart_) * share);
    if (fraction < reported_ + 0.005) return;
    reported_ = fraction;
    if (control_.progress) control_.progress(fraction);
}

void Source::finish() {
    if (reported_ < 1 && control_.progress) control_.progress(1);
}

void Source::read(std::uint64_t offset, void* destination, std::size_t bytes) {
    constexpr std::size_t piece = std::size_t{8} << 20;
    for (std::size_t done = 0; done < bytes; done += piece) {
        advance(done, bytes);
        file.read(offset + done, static_cast<char*>(destination) + done, std::min(piece, bytes - done));
    }
    advance(bytes, bytes);
}

std::string Source::readAll() {
    file.requireFitsInMemory();
    std::string bytes;
    // Spare room lets the JSON parser pad the text without copying it.
    bytes.reserve(file.size() + Buffer::slack);
    bytes.resize(file.size());
    beginStage(0.2);
    read(0, bytes.data(), bytes.size());
    beginStage(1);
    return bytes;
}

std::string excerpt(std::string_view text) {
    constexpr std::size_t longest = 60;
    return jsonString(text.substr(0, longest)) + (text.size() > longest ? "…" : "");
}

std::string firstFew(const Words& words, std::size_t total) {
    Words few;
    for (std::size_t i = 0; i < words.size() && i < 6; ++i) few.push_back(excerpt(words[i]));
    if (total > few.size()) few.push_back(grouped(static_cast<Index>(total - few.size())) + " more");
    return listed(few, "and");
}

} // namespace loupe::io
