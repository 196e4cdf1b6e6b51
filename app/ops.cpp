#include <fmt/format.h>

#include "app/verbs.h"
#include "engine/op_api/manual.h"
#include "kernels/error.h"

namespace loupe {

ExitStatus opsVerb(Command& command) {
    std::string name;
    bool markdown = false;
    bool json = false;
    command.positional("OP", name, "Describe this op in full.", false);
    command.flag("--markdown", markdown, "Print the whole manual.");
    command.flag("--json", json, "Print JSON.");
    command.parse();

    const Op* chosen = findOp(name);
    if (!chosen && !name.empty()) throw Error(unknownWord("op", name, namesOf(allOps())));
    if (json) {
        Words described;
        for (const Op& op : allOps()) {
            if (!chosen || chosen == &op) described.push_back(opJson(op));
        }
        printOut("{{\"ops\": [\n {}\n]}}\n", fmt::join(described, ",\n "));
    } else {
        printOut("{}", chosen ? opManual(*chosen) : markdown ? opsManual() : opsSummary());
    }
    return Fine;
}

} // namespace loupe
