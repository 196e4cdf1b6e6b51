#!/usr/bin/python3
"""Writes the samples' CSV files: what two real detectors give before any suppression.

Needs Debian's python3-opencv and opencv-data.
"""
import csv
from pathlib import Path

import cv2
import numpy as np

HERE = Path(__file__).resolve().parent
FACE_CASCADE = "/usr/share/opencv4/haarcascades/haarcascade_frontalface_default.xml"

# x1, y1, x2, y2 and a score.
Box = tuple[int, int, int, int, float]


def find_coins(path: Path) -> list[Box]:
    """Correlates bright disks of each radius with the photo, at every third pixel."""
    margin, step, least_score = 4, 3, 0.5
    photo = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    boxes = []
    for radius in (18, 21, 24, 27, 31):
        centre = radius + margin
        disk = np.zeros((2 * centre + 1, 2 * centre + 1), np.uint8)
        cv2.circle(disk, (centre, centre), radius, 255, cv2.FILLED)
        scores = cv2.matchTemplate(photo, disk, cv2.TM_CCOEFF_NORMED)[::step, ::step]
        for row, column in zip(*np.nonzero(scores > least_score)):
            left, top = int(column) * step + margin, int(row) * step + margin
            boxes.append((left, top, left + 2 * radius, top + 2 * radius, float(scores[row, column])))
    return boxes


def find_faces(path: Path) -> list[Box]:
    """Runs OpenCV's face cascade with its grouping off. The score is the logistic of the last stage's sum."""
    photo = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    found, _, sums = cv2.CascadeClassifier(FACE_CASCADE).detectMultiScale3(
        photo, scaleFactor=1.05, minNeighbors=0, outputRejectLevels=True)
    scores = 1 / (1 + np.exp(-np.ravel(sums) / 2))
    return sorted((int(x), int(y), int(x + w), int(y + h), float(s)) for (x, y, w, h), s in zip(found, scores))


def enlarge_face(photo: Path, portrait: Path) -> None:
    """Makes the face large enough for its box's area to overflow float16."""
    crop = cv2.imread(str(photo))[0:256, 100:356]
    cv2.imwrite(str(portrait), cv2.resize(crop, (640, 640), interpolation=cv2.INTER_CUBIC))


def save(path: Path, boxes: list[Box]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["x1", "y1", "x2", "y2", "score"])
        writer.writerows([*box[:4], f"{box[4]:.5f}"] for box in boxes)
    print(f"{path.name}: {len(boxes)} boxes")


if __name__ == "__main__":
    save(HERE / "coins.csv", find_coins(HERE / "coins.png"))
    save(HERE / "astronaut.csv", find_faces(HERE / "astronaut.png"))
    enlarge_face(HERE / "astronaut.png", HERE / "portrait.jpg")
    save(HERE / "portrait.csv", find_faces(HERE / "portrait.jpg"))
