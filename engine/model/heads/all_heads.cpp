#include "engine/model/heads/head.h"

namespace loupe::heads {

const std::vector<Head>& allHeads() {
    static const std::vector<Head> all{
        {"yunet", "YuNet's strides", decodeYunet},
        {"scrfd", "SCRFD's strides", decodeScrfd},
        {"nanodet", "NanoDet, PicoDet and raw YOLOv8", decodeDistributions},
        {"yolox", "YOLOX's grid", decodeYolox},
        {"yolov8", "YOLOv8 and YOLO11", decodeYolov8},
        {"yolov5", "YOLOv5 to YOLOv7", decodeYolov5},
        {"centernet", "CenterNet's peaks", decodeCenterNet},
        {"tflite", "Separate boxes, classes and scores", decodeSeparateOutputs},
        {"rows", "Finished rows, as YOLOv10 gives", decodeRows},
        {"detr", "DETR's queries", decodeDetr},
        {"ssd", "Boxes and scores, as SSD gives", decodeSsd},
        {"classifier", "A classifier", decodeClassifier},
        {"segmenter", "A segmenter", decodeSegmenter},
    };
    return all;
}

} // namespace loupe::heads
