#pragma once

#include <span>

#include "kernels/buffer.h"
#include "kernels/shape.h"

namespace loupe::cpu {

/// Holds an uninitialised array of plain values. Unlike a vector's, its memory is pooled and has a Buffer's
/// slack.
template <class T>
class Scratch : public std::span<T> {
public:
    Scratch() = default;
    explicit Scratch(Index count) : Scratch(Buffer::allocate(count * sizeof(T))) {}

    void shorten(Index count) { std::span<T>::operator=(this->first(count)); }

private:
    explicit Scratch(Buffer memory)
        : std::span<T>(memory.as<T>(), memory.bytes() / sizeof(T)), memory_(std::move(memory)) {}

    Buffer memory_;
};

} // namespace loupe::cpu
