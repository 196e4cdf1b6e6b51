#include "ui/render/letterbox.h"

#include <algorithm>

#include "engine/graph/input_notes.h"
#include "engine/io/json.h"
#include "kernels/error.h"

namespace loupe {

Letterbox Letterbox::fitting(QSizeF image, double side) {
    const double gain = side / std::max(image.width(), image.height());
    return {gain, (side - image.width() * gain) / 2, (side - image.height() * gain) / 2};
}

std::optional<Letterbox> Letterbox::of(const Source& source) {
    const auto annotation = source.annotations.find(letterboxKey);
    if (annotation == source.annotations.end()) return std::nullopt;
    try {
        const Setting setting = parseSetting(annotation->second);
        const auto* numbers = std::get_if<std::vector<double>>(&setting);
        if (!numbers || numbers->size() != 3 || !((*numbers)[0] > 0)) return std::nullopt;
        return Letterbox{(*numbers)[0], (*numbers)[1], (*numbers)[2]};
    } catch (const Error&) {
        return std::nullopt; // Someone else's note under the same key.
    }
}

void Letterbox::annotate(Source& source) const {
    source.annotations[letterboxKey] = settingJson(std::vector<double>{gain, padX, padY});
}

QTransform boxesToImage(const Source& source, bool normalised, QSizeF image) {
    const Letterbox fit = Letterbox::of(source).value_or(Letterbox{});
    QTransform transform = QTransform::fromScale(1 / fit.gain, 1 / fit.gain);
    transform.translate(-fit.padX, -fit.padY);
    if (normalised)
        transform.scale(image.width() * fit.gain + 2 * fit.padX, image.height() * fit.gain + 2 * fit.padY);
    return transform;
}

} // namespace loupe
