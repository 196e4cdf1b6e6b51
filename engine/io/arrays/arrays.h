#pragma once

#include "engine/io/arrays/elements.h"
#include "engine/io/grid.h"

namespace loupe::io {

inline constexpr std::string_view pickleAdvice =
    "and pickles are never loaded because they can run code; save the numbers as .npy or safetensors";

/// An archive holds several named arrays, and reads each only when asked for it.
struct Archive {
    std::string format;
    Words keys;
    std::function<LoadedFile(std::size_t)> read;
};

/// Reads a .npy file, or a member of a .npz.
LoadedFile readNpy(ByteStream& stream, Source& source);
LoadedFile readRawBytes(Source& source);

/// A TensorProto has no signature, so this goes by its first fields.
bool looksLikeOnnxTensor(std::string_view head);
LoadedFile readOnnxTensor(Source& source);
/// The tensor may take over the memory of `file`. `checkpoint` is called now and then.
LoadedFile parseOnnxTensor(
    const Buffer& file, const std::function<void()>& checkpoint = [] {});
/// These convert between a dtype and ONNX's number for it.
std::optional<DType> onnxDTypeOf(std::int64_t code);
int onnxCodeOf(DType dtype);

Archive openNpz(Source& source);
Archive openSafetensors(Source& source);

/// Reads the grid from `firstColumn` on. Without the option "dtype", the numbers become the first of float32,
/// float64 and int64 that holds them all as written.
Tensor readNumbers(const Grid& grid, std::size_t firstColumn, Source& source);
/// Reads the grid from `firstColumn` on as `dtype`, which must be real.
Tensor readNumbersAs(DType dtype, const Grid& grid, std::size_t firstColumn, Source& source);

} // namespace loupe::io
