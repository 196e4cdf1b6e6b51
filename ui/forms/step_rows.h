#pragma once

#include "engine/op_api/op.h"
#include "ui/forms/form_parts.h"

// These rows edit the selected step, and each is made from its op's declaration alone.
namespace loupe {

FormRow* makePortRow(Document& document, const Port& port);
FormRow* makeAttributeRow(Document& document, const Attribute& attribute);
FormRow* makeFrameworkRow(Document& document, const Op& op);
FormRow* makeBackendRow(Document& document);

} // namespace loupe
