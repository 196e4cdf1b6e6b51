#pragma once

#include "engine/op_api/op.h"
#include "ui/panels/form_parts.h"

// The rows that edit the selected step, each made from its op's declaration alone.
namespace loupe {

FormRow* makePortRow(Document& document, const Port& port);
FormRow* makeAttributeRow(Document& document, const Attribute& attribute);
FormRow* makeLikenessRow(Document& document, const Op& op);
FormRow* makeBackendRow(Document& document);

} // namespace loupe
