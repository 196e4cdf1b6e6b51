#include "engine/graph/opened_model.h"

#include <nlohmann/json.hpp>

#include "engine/io/literal.h"
#include "kernels/error.h"

namespace loupe {

std::optional<OpenedModel> openedModelIn(const Json& value) try {
    OpenedModel model{.input = value.at("input"),
                      .digest = value.at("digest"),
                      .result = value.at("result"),
                      .head = value.at("head"),
                      .headTitle = value.at("head_title"),
                      .reason = value.at("reason"),
                      .expectedValues = value.value("expected_values", Json::object()),
                      .assumptions = value.at("assumptions")};
    for (const auto& entry : value.at("inputs").items()) {
        if (entry.value().is_string()) {
            model.inputs.emplace_back(entry.key(), Reference::parse(entry.value().get<std::string>()));
        } else {
            model.constants.emplace_back(entry.key(), tensorFromJson(entry.value()));
        }
    }
    for (const auto& entry : value.at("outputs").items())
        model.outputs.emplace_back(entry.key(), Reference::parse(entry.value().get<std::string>()));
    for (const Json& recipe : value.at("recipes"))
        model.recipes.push_back({recipe.at("label"), recipe.at("evidence"), recipe.at("set")});
    return model;
} catch (const Json::exception&) {
    return std::nullopt;
} catch (const Error&) {
    return std::nullopt;
}

Json openedModelJson(const OpenedModel& model) {
    Json inputs = Json::object(), outputs = Json::object(), recipes = Json::array();
    for (const auto& [tensor, source] : model.inputs) inputs[tensor] = source.text();
    for (const auto& [tensor, value] : model.constants)
        inputs[tensor] = parseJson('{' + literalMembers(value) + '}');
    for (const auto& [tensor, output] : model.outputs) outputs[tensor] = output.text();
    for (const TriedRecipe& recipe : model.recipes)
        recipes.push_back({{"label", recipe.label}, {"evidence", recipe.evidence}, {"set", recipe.settings}});
    return {{"input", model.input},
            {"inputs", inputs},
            {"outputs", outputs},
            {"digest", model.digest},
            {"result", model.result},
            {"head", model.head},
            {"head_title", model.headTitle},
            {"recipes", recipes},
            {"reason", model.reason},
            {"expected_values", model.expectedValues},
            {"assumptions", model.assumptions}};
}

} // namespace loupe
