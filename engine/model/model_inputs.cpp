#include "engine/model/model_inputs.h"

#include <algorithm>

#include "engine/boxes/placement.h"
#include "engine/io/json.h"
#include "engine/model/recipes.h"
#include "kernels/error.h"

namespace loupe {
namespace {

enum class SideInput { None, Overlap, Score, Limit, WidthAndHeight, HeightAndWidth, Factor, Mask };

SideInput kindOf(const DeclaredTensor& input) {
    std::string name = input.name;
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    const auto says = [&](const Words& words) {
        return std::ranges::any_of(words,
                                   [&](const std::string& word) { return name.find(word) != name.npos; });
    };
    const Shape shape = input.shape.value_or(Shape{});
    if (!input.dtype || !isReal(*input.dtype)) return SideInput::None;
    if (shape.size() <= 1 && std::abs(elementCount(shape)) == 1) {
        if (isInteger(*input.dtype)) return says({"max", "top"}) ? SideInput::Limit : SideInput::None;
        if (says({"iou", "nms"})) return SideInput::Overlap;
        return says({"conf", "thr"}) ? SideInput::Score : SideInput::None;
    }
    if (shape.size() == 3 && says({"pixel_mask"})) return SideInput::Mask;
    if (shape.empty() || shape.back() != 2 || std::abs(elementCount(shape)) != 2) return SideInput::None;
    if (says({"scale", "ratio"})) return SideInput::Factor;
    // RT-DETR and its heirs take the width first, and the others the height.
    if (says({"orig_target"})) return SideInput::WidthAndHeight;
    return says({"size", "shape"}) ? SideInput::HeightAndWidth : SideInput::None;
}

/// Returns [width, height], or nothing for a model that takes the photo at its own size.
std::optional<Setting> sizeFor(const ModelGraph& model, const DeclaredTensor& input, const Settings& options,
                               Words& assumptions) {
    const ImageForm form = imageFormOf(input).value();
    if (options.contains("size")) {
        const Setting size = findOp("fit")->findAttribute("size")->validated(options.at("size"));
        const Shape sides = Attributes({{"size", size}}).integers("size");
        if ((form.width > 0 && form.width != sides.front()) ||
            (form.height > 0 && form.height != sides.back()))
            fail("size is {}, but the model takes {} as \"{}\"", settingText(size), input.text(), input.name);
        return size;
    }
    if (form.width > 0 && form.height > 0)
        return std::vector{static_cast<double>(form.width), static_cast<double>(form.height)};
    if (const auto stated = model.metadata.find("imgsz"); stated != model.metadata.end()) {
        const Setting sides = parseSetting(stated->second);
        if (const auto* list = std::get_if<std::vector<double>>(&sides); list && list->size() == 2)
            return std::vector{list->back(), list->front()};
    }
    if (!isFloat(input.dtype.value()) && form.width < 0 && form.height < 0) {
        assumptions.emplace_back(
            "The model's size is open and it takes whole pixels, so it gets the photo at its own size.");
        return std::nullopt;
    }
    constexpr Index usualSide = 640;
    const std::vector size{static_cast<double>(form.width > 0 ? form.width : usualSide),
                           static_cast<double>(form.height > 0 ? form.height : usualSide)};
    assumptions.push_back(fmt::format("The model's size is open, so it gets {}×{}.", size[0], size[1]));
    return size;
}

} // namespace

std::optional<ImageForm> imageFormOf(const DeclaredTensor& input) {
    if (!input.shape || !input.dtype || !isReal(*input.dtype) ||
        (input.shape->size() != 3 && input.shape->size() != 4))
        return std::nullopt;
    const Shape shape(input.shape->end() - 3, input.shape->end());
    const auto isChannels = [](Index extent) { return extent == 1 || extent == 3; };
    ImageForm form{!isChannels(shape[2])};
    const std::size_t rows = form.channelsFirst ? 1 : 0;
    form.channels = shape[form.channelsFirst ? 0 : 2];
    form.height = shape[rows];
    form.width = shape[rows + 1];
    if (input.shape->size() == 4 && form.channels < 0) form.channels = 3;
    const auto isSide = [](Index extent) { return extent < 0 || extent >= 8; };
    // A table of boxes with a batch axis has three axes too, and starts with 1.
    const bool fits = isChannels(form.channels) && (input.shape->size() == 4 || form.channels == 3) &&
                      isSide(form.width) && isSide(form.height);
    return fits ? std::optional(form) : std::nullopt;
}

Traced addPreparation(Tracer& tracer, const ModelGraph& model, const DeclaredTensor& input,
                      const Settings& options, Words& assumptions) {
    const ImageForm form = imageFormOf(input).value();
    Step fitted{"fitted", "fit", {{"x", {"rgb"}}}}, fed{"fed", "normalise", {{"x", {"fitted"}}}};
    if (const std::optional<Setting> size = sizeFor(model, input, options, assumptions))
        fitted.attrs["size"] = *size;
    for (const auto& [key, value] :
         constrained(recipeOf(heads::Habit::Ultralytics), options, *input.dtype, form.channels))
        (opOf(fitted).findAttribute(key) ? fitted : fed).attrs[key] = value;
    if (!form.channelsFirst) fed.attrs["data_format"] = "NHWC";
    if (input.shape->size() == 3) fed.attrs["batch_axis"] = false;
    if (input.dtype != DType::Float32) fed.attrs["to"] = std::string(nameOf(*input.dtype));
    tracer.experiment.steps.insert(tracer.experiment.steps.end(),
                                   {{"rgb", "rgb", {{"x", {"photo"}}}}, fitted, fed});

    Traced traced = tracer.fetch({{"fed"}}).front();
    if (const Index batch = input.shape->front(); input.shape->size() == 4 && batch > 1) {
        assumptions.push_back(
            fmt::format("The model takes {} images at once, so it gets as many copies.", batch));
        traced = tracer.add("fed_batch", "broadcast", {{"x", traced}},
                            {{"shape", std::vector<double>{static_cast<double>(batch), 1, 1, 1}}});
    }
    traced.hasFixedShape = form.width > 0 && form.height > 0;
    return traced;
}

bool isSideInput(const DeclaredTensor& input) {
    return kindOf(input) != SideInput::None;
}

Traced feedSideInput(Tracer& tracer, const DeclaredTensor& input, const Settings& options,
                     Words& assumptions) {
    const SideInput kind = kindOf(input);
    Shape shape = input.shape.value_or(Shape{});
    std::ranges::replace(shape, -1, 1);
    const auto filledWith = [&](const char* option, double number) {
        if (options.contains(option)) {
            number = numberIn(options.at(option)).value();
        } else {
            assumptions.push_back(fmt::format("The input {} is given {}.", input.name, number));
        }
        return Traced{
            .tensor = Tensor::ofNumbers(*input.dtype, shape, std::vector(elementCount(shape), number)),
            .standsFor = input.name};
    };
    if (kind == SideInput::Overlap) return filledWith("iou_threshold", 0.45);
    if (kind == SideInput::Score) return filledWith("score_threshold", 0.5);
    if (kind == SideInput::Limit) return filledWith("", 100);
    if (kind == SideInput::Factor) return filledWith("", 1);
    if (!tracer.experiment.findStep("fitted"))
        fail("the input \"{}\" needs a photo's size; give a photo, or --input {}=FILE", input.name,
             input.name);

    Traced placement = tracer.fetch({{"fitted", "placement"}}).front();
    placement.hasFixedShape = true;
    constexpr Index width = PhotoPlacement::fedSizeAt;
    const Settings sides = kind == SideInput::WidthAndHeight
                               ? Settings{{"begin", width}, {"end", width + 2}}
                               : Settings{{"begin", width + 1}, {"end", width - 1}, {"step", -1}};
    const Traced size =
        tracer.add("fed_size", "cast", {{"x", tracer.add("fed_sides", "slice", {{"x", placement}}, sides)}},
                   {{"to", std::string(nameOf(*input.dtype))}});
    const Settings declared{{"shape", std::vector<double>(shape.begin(), shape.end())}};
    if (kind != SideInput::Mask) return tracer.add(plainName(input.name), "reshape", {{"x", size}}, declared);
    const Traced one = tracedConstant(Tensor::ofNumbers(*input.dtype, {1, 1, 1}, {1}));
    if ((*input.shape)[1] > 0) return tracer.add(plainName(input.name), "broadcast", {{"x", one}}, declared);
    return tracer.add(plainName(input.name), "broadcast", {{"x", one}, {"shape", size}});
}

Traced feedFile(Tracer& tracer, const ModelGraph& model, const Input& feed) {
    const DeclaredTensor* declared = model.findInput(feed.name);
    if (!declared && !model.producerOf(feed.name) && !model.constants.contains(feed.name))
        throw Error(unknownTensor(model, feed.name));
    const std::string name = tracer.unusedName(plainName(feed.name));
    tracer.experiment.inputs.push_back({name, feed.source});
    Traced value = tracer.fetch({{name}}).front();
    if (!declared) return value;

    Shape batched = value.shape();
    batched.insert(batched.begin(), 1);
    const bool isOneNumber = declared->shape == Shape{} && value.tensor.size() == 1;
    if (!declared->accepts(value.shape()) && !declared->accepts(batched) && !isOneNumber)
        fail("the model takes {} as \"{}\", and {} holds {}", declared->text(), feed.name,
             feed.source.file.filename().string(), specText(value.tensor.spec()));
    if (!declared->accepts(value.shape()))
        value = tracer.add(name + "_shaped", isOneNumber ? "squeeze" : "expand_dims", {{"x", value}});
    if (declared->dtype && declared->dtype != value.dtype())
        value = tracer.add(name + "_cast", "cast", {{"x", value}},
                           {{"to", std::string(nameOf(*declared->dtype))}});
    value.hasFixedShape = declared->shape && std::ranges::count(*declared->shape, -1) == 0;
    return value;
}

} // namespace loupe
