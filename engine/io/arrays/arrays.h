#pragma once

#include "engine/io/arrays/elements.h"

namespace loupe {

/// Several named arrays in one file, each read only when asked for.
struct Archive {
    std::string format;
    Words keys;
    std::function<LoadedFile(std::size_t)> read;
};

/// A .npy file, or a member of a .npz.
LoadedFile readNpy(ByteStream& stream, Source& source);
Archive openNpz(Source& source);
Archive openSafetensors(Source& source);
/// Nothing if the bytes are not a TensorProto, which has no signature.
std::optional<LoadedFile> readOnnxTensor(Source& source);
LoadedFile readRawBytes(Source& source);

/// The array that "key" names, the only array, or the boxes that several arrays make up.
LoadedFile readArchive(const Archive& archive, Source& source);

} // namespace loupe
