#include "engine/tensor/tensor.h"

#include <algorithm>

#include "kernels/error.h"
#include "kernels/scalar.h"
#include "kernels/string_buffer.h"

namespace loupe {

std::string shapeText(const Shape& shape) {
    std::string text;
    for (const Index extent : shape) text += (text.empty() ? "" : "×") + std::to_string(extent);
    return shape.empty() ? "scalar" : text;
}

Shape squeezed(Shape shape) {
    std::erase(shape, 1);
    return shape;
}

std::string specText(const TensorSpec& spec) {
    return fmt::format("{} {}", nameOf(spec.dtype), shapeText(spec.shape));
}

std::size_t checkedBytes(DType dtype, const Shape& shape) {
    if (shape.size() > maxRank) fail("rank {} is over the limit of {}", shape.size(), maxRank);
    // Zero extents count as 1, so that the strides of an empty tensor cannot overflow either.
    double elements = 1;
    for (const Index extent : shape) {
        if (extent < 0) fail("shape {} has a negative extent", shapeText(shape));
        elements *= static_cast<double>(std::max<Index>(extent, 1));
    }
    if (elements > maxElements) {
        fail("shape {} is over the limit of 2,147,483,647 elements", shapeText(shape));
    }
    const std::size_t bytes = elementCount(shape) * sizeOf(dtype);
    if (bytes > memoryBudget()) {
        fail("{} takes {} MiB, over the memory budget of {} MiB", specText({dtype, shape}), bytes >> 20,
             memoryBudget() >> 20);
    }
    return bytes;
}

Buffer allocateFor(DType dtype, const Shape& shape) {
    return Buffer::allocate(checkedBytes(dtype, shape));
}

Tensor::Tensor() : Tensor(DType::Float32, {0}, Buffer::allocate(0)) {}

Tensor::Tensor(DType dtype, Shape shape, Buffer buffer)
    : spec_{dtype, std::move(shape)}, storage_(std::make_shared<Storage>(Storage{std::move(buffer), {}})) {
    if (storage_->buffer.bytes() != static_cast<std::size_t>(size()) * sizeOf(dtype)) {
        throw std::logic_error(
            fmt::format("{} bytes do not make {}", storage_->buffer.bytes(), specText(spec_)));
    }
}

Tensor Tensor::ofNumbers(DType dtype, Shape shape, const std::vector<double>& numbers) {
    const Buffer buffer = Buffer::allocate(numbers.size() * sizeOf(dtype));
    for (Index i = 0; i < std::ssize(numbers); ++i) storeExact(dtype, buffer.data(), i, numbers[i]);
    return {dtype, std::move(shape), buffer};
}

Tensor Tensor::ofStrings(Shape shape, std::vector<std::string> strings) {
    return {DType::String, std::move(shape), bufferOfStrings(std::move(strings))};
}

Tensor Tensor::zeros(DType dtype, Shape shape) {
    const Buffer buffer = Buffer::zeros(checkedBytes(dtype, shape));
    return {dtype, std::move(shape), buffer};
}

Tensor Tensor::reshaped(Shape shape) const {
    if (elementCount(shape) != size()) throw std::logic_error("reshaping must keep the number of elements");
    Tensor result = *this;
    result.spec_.shape = std::move(shape);
    return result;
}

const void* Tensor::data() const {
    if (!onHost()) throw std::logic_error("a tensor on a device must be read back first");
    return buffer().data();
}

double Tensor::number(Index index) const {
    return static_cast<double>(loadExact(partOf(dtype()), data(), isComplex(dtype()) ? 2 * index : index));
}

} // namespace loupe
