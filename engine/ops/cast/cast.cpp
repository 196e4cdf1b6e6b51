#include <algorithm>

#include "engine/edit/starters.h"
#include "engine/op_api/declare.h"
#include "engine/op_api/rearrangement.h"
#include "engine/ops/cast/hooks.h"

namespace loupe::ops::cast {
namespace {

using enum DType;

DType caffe2DType(Index number) {
    static const std::map<Index, DType> numbered{{1, Float32}, {2, Int32},    {4, String},  {5, Bool},
                                                 {6, UInt8},   {7, Int8},     {8, UInt16},  {9, Int16},
                                                 {10, Int64},  {12, Float16}, {13, Float64}};
    if (number == 0) fail("to is 0, Caffe2's undefined type; give a dtype");
    if (number == 3) fail("to is 3, Caffe2's deprecated byte type; use 6 (uint8) or 7 (int8)");
    if (!numbered.contains(number))
        fail("to must be one of Caffe2's type numbers 1, 2, 4 to 10, 12 or 13, got {}", number);
    return numbered.at(number);
}

DType targetOf(const Attributes& attrs) {
    if (std::holds_alternative<std::string>(attrs.at("to"))) return dtypeNamed(attrs.word("to")).value();
    if (!attrs.flag("type_numbers")) {
        fail("to must be a dtype's name, got {}; Caffe2's type numbers need like: caffe2",
             attrs.integer("to"));
    }
    return caffe2DType(attrs.integer("to"));
}

/// Returns whether the rule in force would go through a signed integer, which no framework does alike for
/// this target.
bool variesByBuild(const Attributes& attrs, DType to) {
    return !attrs.has("overflow") && attrs.is("float_to_integer", "via_int32") &&
           (to == UInt32 || to == UInt64);
}

CastParams paramsFor(const Attributes& attrs, const Tensor& x, DType to) {
    CastParams params{x.dtype(), to, x.size()};
    params.floatRounding.towardZero = attrs.is("rounding", "toward_zero");
    params.nearestInteger = attrs.is("rounding", "nearest_even");
    params.viaFloat32 = attrs.flag("via_float32");
    params.realPartOnly = attrs.is("complex_to_bool", "real_part");
    if (attrs.has("overflow")) {
        params.floatRounding.saturate = attrs.is("overflow", "saturate");
        params.wrapFloats = params.wrapIntegers = attrs.is("overflow", "wrap");
        return params;
    }
    params.floatRounding.saturate = (to == Float8E4M3 && attrs.flag("saturate_float8_e4m3fn")) ||
                                    (to == Float8E5M2 && attrs.flag("saturate_float8_e5m2"));
    params.wrapFloats = attrs.is("float_to_integer", "wrap");
    params.wrapIntegers = attrs.is("integer_to_integer", "wrap");
    if (attrs.is("float_to_integer", "via_int32") && !variesByBuild(attrs, to)) {
        params.viaInteger = to == Int64 || (to == UInt8 && attrs.flag("uint8_via_int64")) ? Int64 : Int32;
    }
    return params;
}

TensorSpec infer(const Attributes& attrs, const InputSpecs& inputs) {
    const DType to = targetOf(attrs);
    if (isFloat(partOf(to)) && attrs.is("overflow", "wrap"))
        fail("overflow must be infinity or saturate for {}, got wrap", nameOf(to));
    if (isInteger(to) && attrs.is("overflow", "infinity"))
        fail("overflow must be saturate or wrap for {}, got infinity", nameOf(to));
    return {to, inputs.at("x").shape};
}

Tensor convert(Call& call, const Tensor& x, const CastParams& params) {
    if (params.from == params.to || (params.from != String && params.to != String))
        return castTo(call, x, params.to, params);
    const FloatText style = call.attrs.is("float_text", "%.8g") ? FloatText::EightDigits
                            : call.attrs.is("float_text", "%f") ? FloatText::SixDecimals
                                                                : FloatText::Shortest;
    return {params.to, x.shape(), call.launcher.launch(textCastKernel, TextCastParams{params, style}, x)};
}

void run(Call& call) {
    const Tensor& x = call.input("x");
    const CastParams params = paramsFor(call.attrs, x, call.result.dtype);
    const Tensor y = convert(call, x, params);
    call.set(y);

    const bool mayVary = isFloat(partOf(params.from)) && variesByBuild(call.attrs, params.to);
    if (!mayVary && !call.wants("change") && !call.wants("error")) return;
    const CastDamage damage = call.launcher.launch(castDamageKernel, params, x, y);
    const Tensor change(UInt8, x.shape(), damage.change);
    call.set("change", change);
    if (call.wants("error")) call.set("error", {Float64, x.shape(), damage.error});

    const auto isOutOfRange = [](Change code) {
        return code == Change::Saturated || code == Change::NanLost;
    };
    if (const Index count = mayVary ? std::ranges::count_if(change.values<Change>(), isOutOfRange) : 0;
        count > 0) {
        call.launcher.raise("cast-varies-by-build",
                            fmt::format("{} cannot hold {}. What the framework gives there varies by build; "
                                        "this step saturates.",
                                        nameOf(params.to), counted(count, "value")));
    }
}

std::optional<Tensor> gradient(Backward& back) {
    const DType to = back.result().dtype();
    const bool passes = isFloat(partOf(to)) || (to != String && back.attrs.flag("straight_through"));
    if (!passes || back.input("x").dtype() == String) return std::nullopt;
    return back.incoming;
}

std::vector<Attribute> attributes() {
    std::vector<Choice> dtypes;
    for (const DTypeInfo& info : allDTypes) dtypes.push_back({std::string(info.name)});
    Attribute to = choiceAttribute("to", "To", mustBeGiven, dtypes, "The dtype of the result.");
    to.takesCode = true;
    return {
        to,
        choiceAttribute("rounding", "Rounding", Unset{"by dtype"},
                        {{"nearest_even", "To nearest even"}, {"toward_zero", "Toward zero"}},
                        "Left out, integers go toward zero and floats to nearest even."),
        choiceAttribute("overflow", "Overflow", Unset{"by dtype"},
                        {{"saturate", "Saturate"}, {"wrap", "Wrap"}, {"infinity", "Infinity"}},
                        "What a value out of range becomes. Integers saturate or wrap; floats saturate or "
                        "become infinite. "
                        "It overrides the single rules for overflow."),
        rare(flagAttribute("straight_through", "Straight-through gradient", false,
                           "The gradient passes an integer or bool target.")),
        rare(choiceAttribute("float_to_integer", "Float to integer", "saturate",
                             {{"saturate", "Saturates"}, {"wrap", "Wraps"}, {"via_int32", "Through int32"}},
                             "via_int32 makes an int32 first (an int64 for that target), which is its "
                             "minimum for NaN or out of range. "
                             "uint32 and uint64 still saturate, with a finding.")),
        rare(choiceAttribute("integer_to_integer", "Integer to integer", "wrap",
                             {{"wrap", "Wraps"}, {"saturate", "Saturates"}},
                             "Also the second half of via_int32.")),
        rare(flagAttribute("uint8_via_int64", "uint8 through int64", false,
                           "Under via_int32, a uint8 is reached through int64 instead.")),
        rare(flagAttribute("via_float32", "Through float32", false,
                           "A float narrower than float32 is reached through it, with two roundings.")),
        rare(flagAttribute("saturate_float8_e4m3fn", "float8_e4m3fn saturates", false,
                           "That dtype saturates instead of overflowing to NaN.")),
        rare(flagAttribute("saturate_float8_e5m2", "float8_e5m2 saturates", false,
                           "That dtype saturates instead of overflowing to infinity.")),
        rare(choiceAttribute("complex_to_bool", "Complex to bool", "either_part",
                             {{"either_part", "Either part"}, {"real_part", "Real part"}},
                             "Which parts of a complex number can make it true.")),
        rare(choiceAttribute("float_text", "Floats print as", "shortest",
                             {{"shortest", "Shortest text"}, {"%.8g"}, {"%f"}},
                             "%.8g spells NaN, INF and -INF. Both printf styles write a bool as 1 or 0.")),
        rare(flagAttribute("type_numbers", "Caffe2 type numbers", false,
                           "to may be 1 float32, 2 int32, 4 string, 5 bool, 6 uint8, 7 int8, 8 uint16, 9 "
                           "int16, 10 int64, 12 float16 or 13 float64.")),
    };
}

std::vector<FrameworkRules> frameworks() {
    const Settings::value_type viaInt32{"float_to_integer", "via_int32"};
    const Settings::value_type viaFloat32{"via_float32", true};
    const Settings::value_type realPart{"complex_to_bool", "real_part"};
    return {
        {"numpy", {viaInt32}, {Float8E4M3, Float8E5M2, BFloat16}},
        {"onnxruntime",
         {viaInt32,
          viaFloat32,
          {"float_text", "%.8g"},
          {"saturate_float8_e4m3fn", true},
          {"saturate_float8_e5m2", true}},
         {Complex64, Complex128}},
        {"tensorflow",
         {viaInt32, viaFloat32, realPart},
         {String},
         "Its flushing of float32 subnormals, and out-of-range float64 to int64, are not reproduced."},
        {"torch",
         {viaInt32, viaFloat32, {"uint8_via_int64", true}, {"saturate_float8_e4m3fn", true}},
         {String},
         "Up to 2.12, float8_e4m3fn overflowed to NaN."},
        {"tfjs",
         {{"float_to_integer", "wrap"}, realPart},
         dtypesOtherThan({Bool, Int32, Float32, Complex64})},
        {"opencv",
         {viaInt32, {"rounding", "nearest_even"}, {"integer_to_integer", "saturate"}},
         dtypesOtherThan({Int8, Int16, Int32, UInt8, UInt16, Float16, Float32, Float64})},
        {"caffe2",
         {viaInt32, {"float_text", "%f"}, {"straight_through", true}, {"type_numbers", true}},
         {UInt32, UInt64, Float8E4M3, Float8E5M2, Float16, BFloat16, Complex64, Complex128},
         "From its source, not recorded.",
         {String}},
    };
}

void prepare(Starter& starter, Step& step, const Reference& source) {
    const std::optional<TensorSpec> x = starter.specAt(source);
    step.attrs["to"] = std::string(x && x->dtype == Float32 ? "float16" : "float32");
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.push_back({
        .name = "cast",
        .title = "Cast",
        .group = "Main",
        .summary = "Converts to another dtype.",
        .details = R"(| conversion | by default |
|---|---|
| same dtype | The same buffer, with no copy. |
| to bool | True unless zero. NaN is true. |
| float to integer | Toward zero, saturating. NaN gives 0. When wrapping, NaN and infinity give 0. |
| integer to integer | Wraps. |
| to a float | One rounding of the exact value, subnormals kept. Overflow gives infinity, or NaN in float8_e4m3fn. Toward zero, a finite value stays finite. Saturating clamps infinities too. |
| complex to real, and back | The real part; an imaginary part of 0. |
| to string | The shortest text that reads back: `0.1`, `true`, `nan`, `1+2j`. |
| from string | The number that the text spells, cast as above. Other text is an error that names the element. |

The gradient is cast back to the source's dtype. An integer or bool target stops it.)",
        .ports = {{"x", "Any tensor."}},
        .attributes = attributes(),
        .extraOutputs =
            {{"change",
              "uint8: 0 exact, 1 rounded, 2 saturated, 3 wrapped, 4 overflowed to infinity or NaN, "
              "5 flushed to zero, 6 NaN lost, 7 imaginary part dropped."},
             {"error", "float64: the result minus the source, of real parts."}},
        .frameworks = frameworks(),
        .infer = infer,
        .run = run,
        .gradient = gradient,
        .elementwise = true,
        .role = OpRole::Converts,
        .why = whyHooks(),
        .findings = findingHooks(),
        .diagnose = diagnoseHooks(),
        .script = scriptHooks(),
        .starter = {.prepare = prepare},
    });
    addRearrangement(ops.back());
}

} // namespace loupe::ops::cast
