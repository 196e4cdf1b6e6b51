#include <algorithm>

#include "engine/io/json.h"
#include "engine/io/loader/load_file.h"
#include "engine/io/text/cells.h"
#include "tests/fuzz/targets.h"

namespace loupe::fuzz {
namespace {

/// The inputs in found/ name these by their place, so add only at the end.
constexpr std::string_view optionLists[] = {
    "exif=false",
    "expand_palette=true",
    "page=1",
    "key=labels",
    "key=q",
    "key=act.0",
    "dtype=bfloat16",
    "dtype=float8_e4m3fn",
    "dtype=float32 shape=[2,3,4]",
    "dtype=int16 shape=[-1,2] offset=3 byte_order=big",
    "format=raw dtype=bool shape=[-1]",
    "format=raw dtype=complex64 shape=[0,-1]",
    "format=table",
    "format=table dtype=uint8 shape=[-1,2]",
    "format=table dtype=int64 header=true",
    "format=table dtype=string",
    "format=table dtype=complex64",
    "format=boxes",
    "format=yolo",
    "format=yolo_polygons size=[640,480]",
    "format=yolo_pose",
    "format=yolo_obb",
    "format=kitti",
    "format=visdrone",
    "page=all",
    "format=mot image=2",
    "format=yolov5",
    "format=yolov8",
    "format=yolov8 class_count=1 transposed=true",
    "image=0042",
    "image=a.jpg",
    "image=2",
    "box_format=xyxy",
    "box_format=yxyx",
    "box_format=cxcywh size=[640,480]",
    "box_format=xywh normalised=true",
    "size=[1e308,1e-308]",
    "columns=x1,y1,x2,y2,score",
    "columns=class,x,y,w,h class_names=true",
    "header=false",
    "decimal=comma",
};

const std::vector<Settings>& optionChoices() {
    static const std::vector<Settings> choices = [] {
        std::vector<Settings> all(1);
        for (const std::string_view list : optionLists) {
            Settings& options = all.emplace_back();
            for (const std::string_view pair : split(list, " ")) {
                const std::size_t equals = pair.find('=');
                options[std::string(pair.substr(0, equals))] = parseSetting(pair.substr(equals + 1));
            }
        }
        return all;
    }();
    return choices;
}

void checkLoaded(const LoadedFile& file) {
    const Tensor& tensor = file.tensor;
    require(!file.format.empty(), "a file has a format");
    require(tensor.rank() <= maxRank && std::ranges::none_of(tensor.shape(), [](Index n) { return n < 0; }),
            "a shape is valid");
    if (tensor.dtype() == DType::Bool) {
        require(std::ranges::all_of(tensor.values<std::uint8_t>(), [](int byte) { return byte <= 1; }),
                "a bool is 0 or 1");
    }
    if (file.kind == FileKind::Image) require(tensor.rank() == 3, "an image has three axes");
    if (file.kind != FileKind::Boxes) return;
    const Index count = file.scores.size();
    require(tensor.spec() == TensorSpec{DType::Float32, {count, 4}} &&
                file.classes.spec() == TensorSpec{DType::Int64, {count}},
            "each box has four corners, a score and a class");
}

/// With `follows`, it also loads one of the readings that it is offered, as a user would.
bool load(const std::filesystem::path& path, const Settings& options, bool follows) {
    std::vector<Reading> offered;
    bool loaded = false;
    try {
        const LoadedFile file = loadFile(path, options);
        checkLoaded(file);
        offered = file.alternatives;
        loaded = true;
    } catch (const AmbiguousFile& error) {
        offered = error.readings;
    } catch (const Error& error) {
        require(std::string_view(error.what()).starts_with(path.native()), "a message names the file");
    }
    if (!follows || offered.empty()) return loaded;
    return load(path, offered[file_size(path) % offered.size()].options, false) || loaded;
}

Words withoutOptions(Words files) {
    for (std::string& file : files) file.insert(0, 1, '\0');
    return files;
}

} // namespace

bool feedDataFile(std::string_view input) {
    if (input.empty()) return false;
    const std::size_t choice = std::uint8_t(input[0]) % 64;
    const Settings options = choice < optionChoices().size() ? optionChoices()[choice] : Settings{};
    const bool namedAsText = (input[0] & 64) != 0;
    return load(writeScratch(namedAsText ? "input.txt" : "input", input.substr(1)), options, true);
}

Words arraySeeds() {
    return withoutOptions(filesEndingIn("tests/files", {".npy", ".npz", ".safetensors", ".pb", ".bin"}));
}

Words imageSeeds() {
    Words files = filesEndingIn(
        "tests/files", {".bmp", ".exr", ".jpg", ".pam", ".pfm", ".pgm", ".png", ".ppm", ".tif", ".webp"});
    files.insert(files.end(), {"P1 3 1\n010", "P4 9 1\n\x55\x80", "P2 2 1 15 # grey\n0 15\n"});
    return withoutOptions(std::move(files));
}

Words textSeeds() {
    Words files = filesEndingIn("tests/files", {".csv", ".txt", ".xml", "coco-instances.json",
                                                "coco-results.json", "torchvision.json"});
    files.insert(files.end(),
                 {R"({"dtype": "float16", "shape": [2, 1], "values": [0.5, "nan"]})", "[[1, 2.5], [3, NaN]]",
                  "{\"box\": [1, 2, 3, 4], \"label\": \"a\"}\n{\"box\": [2, 3, 4, 5], \"label\": \"b\"}\n",
                  R"({"a.jpg": [{"x": 1, "y": 2, "w": 3, "h": 4, "conf": 0.5}], "b.jpg": []})",
                  "1;2,5;3\n4;5;6e1\n", "id,bbox,score\n1,\"[1, 2, 3, 4]\",50%\n", "# a note\n1 2\n3 4\n",
                  "0 0.5 0.5 0.4 0.4 0.5 0.5 2 0.4 0.4 1\n",
                  "tensor([[1.5000e+00, -2.0000]], device='cuda:0', grad_fn=<Add>)",
                  "array([[1, 2],\n       [3, 4]], dtype=uint8)",
                  "tf.Tensor(\n[[1. 2.]\n [3. nan]], shape=(2, 2), dtype=float32)", "[1, 2;\n 3, 4]"});
    return withoutOptions(std::move(files));
}

} // namespace loupe::fuzz
