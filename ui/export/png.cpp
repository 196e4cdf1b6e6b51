#include "ui/export/png.h"

#include <QBuffer>
#include <QPainter>

#include "engine/io/write_file.h"
#include "engine/runtime/ui_thread.h"
#include "ui/render/renderer.h"

namespace loupe {

void savePng(const std::filesystem::path& path, const Scene& scene, QSize size, const Camera& camera,
             const Pick& pick, double scale) {
    warnIfUiThread("savePng");
    QImage image(size * scale, QImage::Format_RGB32);
    if (image.isNull()) fail("there is no room for a picture of {}×{}", size.width(), size.height());
    image.setDevicePixelRatio(scale);
    QPainter painter(&image);
    paintScene(painter, scene, camera, pick, QRectF({0, 0}, size));
    painter.end();

    QBuffer encoded;
    if (!image.save(&encoded, "PNG")) fail("{}: the picture could not be encoded", path.string());
    writeFileAtomically(path, {std::string_view(encoded.data().constData(), encoded.data().size())});
}

} // namespace loupe
