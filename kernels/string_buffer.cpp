#include "kernels/string_buffer.h"

#include <memory>
#include <string_view>

#include "kernels/error.h"

namespace loupe {

std::vector<std::string> blankStrings(Index count) {
    const std::size_t bytes = count * (sizeof(std::string) + sizeof(std::string_view));
    if (bytes > memoryBudget()) {
        fail("{} strings take at least {} MiB, over the memory budget of {} MiB", count, bytes >> 20,
             memoryBudget() >> 20);
    }
    return std::vector<std::string>(count);
}

Buffer bufferOfStrings(std::vector<std::string> strings) {
    const auto text = std::make_shared<const std::vector<std::string>>(std::move(strings));
    const Buffer views = Buffer::allocate(text->size() * sizeof(std::string_view));
    std::uninitialized_copy(text->begin(), text->end(), views.as<std::string_view>());
    return views.keepingAlive(text);
}

} // namespace loupe
