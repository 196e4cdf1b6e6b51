"""Writes cases that aim at COCO's corner rules, each with pycocotools' twelve numbers.

Run it with a Python that has pycocotools; the answers here are those of 2.0.11. It leaves scenes/ alone.
"""
import contextlib
import io
import json
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

NUMBERS = ("ap", "ap50", "ap75", "ap_small", "ap_medium", "ap_large",
           "ar1", "ar10", "ar100", "ar_small", "ar_medium", "ar_large")

Box = Sequence[float]
ImageId = int | str


class Case:
    def __init__(self, name: str) -> None:
        self.chance = random.Random(name)
        self.images: list[ImageId] = [1, 2, 3, 4]
        self.categories = [1, 2]
        self.first_id = 1
        self.labels: list[dict[str, Any]] = []
        self.results: list[dict[str, Any]] = []

    def label(self, image: ImageId, category: int, box: Box, area: float | None = None, crowd: bool = False) -> None:
        self.labels.append({"id": self.first_id + len(self.labels), "image_id": image, "category_id": category,
                            "bbox": box, "area": box[2] * box[3] if area is None else area, "iscrowd": int(crowd)})

    def detect(self, image: ImageId, category: int, box: Box, score: float | None = None) -> None:
        self.results.append({"image_id": image, "category_id": category, "bbox": box,
                             "score": round(self.chance.random(), 3) if score is None else score})

    def any_box(self, least: int = 10, most: int = 150) -> Box:
        side = self.chance.randint(least, most)
        return [self.chance.randrange(450), self.chance.randrange(450), side, side + self.chance.randint(-4, 4)]

    def near(self, box: Box, spread: float = 0.12) -> Box:
        return [round(value + box[2] * self.chance.uniform(-spread, spread), 1) for value in box]

    def fill(self, categories: list[int], count: int = 3, least: int = 10, most: int = 150) -> None:
        """Gives each image ordinary objects, with hits, duplicates and false boxes."""
        for image in self.images:
            for _ in range(count):
                category, box = self.chance.choice(categories), self.any_box(least, most)
                self.label(image, category, box)
                for _ in range(self.chance.choice([0, 1, 1, 2])):
                    self.detect(image, category, self.near(box))
            self.detect(image, self.chance.choice(categories), self.any_box())

    def tie_scores(self) -> None:
        for result in self.results:
            result["score"] = self.chance.choice([0.25, 0.5, 0.75])
        self.chance.shuffle(self.results)

    def truth(self) -> dict[str, Any]:
        return {"info": {},
                "images": [{"id": n, "file_name": f"{n}.jpg", "width": 640, "height": 640} for n in self.images],
                "categories": [{"id": n, "name": f"class {n}"} for n in self.categories], "annotations": self.labels}


def crowds(case: Case) -> None:
    """A crowd takes any number of boxes, by the share of each that it covers, and only those that no object takes."""
    case.categories = [1, 2, 3]
    case.fill([1, 2])
    for image in case.images:
        case.label(image, 1, [100, 100, 300, 300], area=case.chance.choice([900, 5000, 60000]), crowd=True)
        case.label(image, 1, [150, 150, 50, 50])
        for box in ([150, 150, 50, 35], [150, 150, 50, 50], [300, 300, 20, 20], [80, 200, 40, 40], [90, 250, 40, 40]):
            case.detect(image, 1, box)
        case.detect(image, 2, [300, 300, 20, 20])
    case.label(1, 3, [0, 0, 200, 200], crowd=True)
    case.detect(1, 3, [0, 0, 200, 200])


def areas(case: Case) -> None:
    """A label's size is its `area`, a detection's is its box's, and a size on a border is in both ranges."""
    for image in case.images:
        for place, area in enumerate([0, 500, 32**2 - 0.01, 32**2, 32**2 + 0.01, 96**2, 96**2 + 0.01, 1e10, 2e10]):
            side = case.chance.choice([20, 32, 60, 96, 120])
            box = [130 * (place % 3), 130 * (place // 3), side, side]
            case.label(image, 1, box, area)
            if case.chance.random() < 0.8:
                case.detect(image, 1, case.near(box))
        for side in (32, 96):
            case.detect(image, 1, [500.1, 500.3, side, side])
        # In each range, the box prefers the label of that range to the one that it fits better.
        case.label(image, 2, [0, 0, 40, 40], 1000)
        case.label(image, 2, [0, 0, 40, 50], 2000)
        case.detect(image, 2, [0, 0, 40, case.chance.randint(38, 52)])


def tied_scores(case: Case) -> None:
    """Ties go by the image's id, and then by the order in the file."""
    case.images = [100, 9, 2000, 10, 0, 31]
    case.fill([1, 2], 5)
    case.tie_scores()
    # Only float64 tells these two apart.
    case.label(9, 1, [600, 600, 30, 30])
    case.detect(9, 1, [560, 600, 30, 30], 0.9)
    case.detect(9, 1, [600, 600, 30, 30], 0.9 + 1e-12)


def string_ids(case: Case) -> None:
    """Ids in quotes sort as text, even those that spell numbers."""
    case.images = ["b", "9", "10", "A", "a-2", "a-10", "007"]
    case.fill([1, 2], 4)
    case.tie_scores()


def overlaps_on_thresholds(case: Case) -> None:
    """The thresholds are NumPy's linspace, so some lie just off their decimals. Fractions make the rounding count."""
    for image, (corner, unit) in zip(case.images, [(0, 1), (0.1, 1), (33.33, 0.7), (7.7, 0.3)]):
        for place, percent in enumerate(range(50, 101, 5)):
            x, y = round(corner + 110 * (place % 4), 2), round(corner + 110 * (place // 4), 2)
            case.label(image, 1, [x, y, round(100 * unit, 2), 100])
            case.detect(image, 1, [x, y, round(percent * unit, 2), 100])


def tied_overlaps(case: Case) -> None:
    """Of two labels that fit a box equally, the later takes it. That decides whether the next box finds one."""
    for image in case.images:
        for row in range(4):
            shift = case.chance.choice([5, 10, 20])
            sides = [[200 - shift, 120 * row, 100, 100], [200 + shift, 120 * row, 100, 100]]
            for box in case.chance.sample(sides, 2):
                case.label(image, 1, box)
            case.detect(image, 1, [200, 120 * row, 100, 100], 0.9 - 0.01 * row)
            case.detect(image, 1, sides[0], round(case.chance.uniform(0.1, 0.8), 3))
        for area in (500, 5000):
            case.label(image, 2, [500, 500, 50, 50], area)
        case.detect(image, 2, [500, 500, 50, 45])


def many_detections(case: Case) -> None:
    """The limits of 1, 10 and 100 hold for each class of each image, and fall among tied scores."""
    for place in range(130):
        box = [45 * (place % 13), 45 * (place // 13), 40, case.chance.choice([20, 40])]
        category = 1 if place < 115 else 2
        if place % 3:
            case.label(1, category, box)
        case.detect(1, category, case.near(box, 0.06))
    case.fill([1, 2])
    case.tie_scores()


def empty_classes(case: Case) -> None:
    """A class with no labels is left out of the mean, and one with no detections counts as 0."""
    case.categories = [7, 1, 90, 3, 20]
    case.fill([1, 7])
    case.images += [5, 6, 7]
    case.label(5, 3, case.any_box())
    case.label(5, 1, case.any_box())
    case.detect(6, 20, case.any_box())
    case.detect(6, 1, case.any_box(), 0.99)


def empty_ranges(case: Case) -> None:
    """A size range with no objects, or only a crowd, gives -1."""
    case.fill([1, 2], least=40, most=90)
    case.label(1, 1, [300, 300, 200, 200], crowd=True)
    case.detect(1, 1, [0, 0, 10, 10])


def label_id_zero(case: Case) -> None:
    """pycocotools notes a match by the label's id, so it takes a match with 0 for none."""
    case.first_id = 0
    case.label(1, 1, [500, 500, 50, 50])
    case.detect(1, 1, [500, 500, 50, 48], 0.95)
    case.detect(1, 1, [500, 500, 48, 50], 0.6)
    case.fill([1, 2])


def unknown_category(case: Case) -> None:
    """Detections and labels of a category that is not listed have no part in the score."""
    case.fill([1, 2], 4)
    for label in case.labels[::4]:
        case.detect(label["image_id"], case.chance.choice([0, 3, 500]), label["bbox"])
    case.label(1, 3, [500, 500, 50, 50])
    case.detect(1, 3, [500, 500, 50, 50])


def degenerate_boxes(case: Case) -> None:
    """They overlap nothing. One negative side puts a box outside every size range, and two put it back in."""
    case.fill([1, 2])
    for image, size in zip(case.images * 2, [(0, 0), (0, 40), (40, 0), (-40, 40), (40, -40), (-40, -40), (-9, -9)]):
        case.label(image, 1, [500, 500, *size])
        case.detect(image, 1, [500, 500, *size], 0.9)
        case.label(image, 2, [460, 460, 40, 40])
        case.detect(image, 2, [500, 500, *size], 0.9)
    case.label(1, 2, [400, 400, 200, 200], crowd=True)


CASES: list[Callable[[Case], None]] = [
    crowds, areas, tied_scores, string_ids, overlaps_on_thresholds, tied_overlaps, many_detections, empty_classes,
    empty_ranges, label_id_zero, unknown_category, degenerate_boxes]


def twelve_numbers(truth_file: Path, results_file: Path) -> dict[str, float]:
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(str(truth_file))
        evaluation = COCOeval(truth, truth.loadRes(str(results_file)), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return dict(zip(NUMBERS, map(float, evaluation.stats)))


def write(path: Path, value: object) -> Path:
    path.write_text(json.dumps(value, separators=(",", ":")) + "\n")
    return path


def main() -> None:
    for make in CASES:
        folder = Path(__file__).resolve().parent / make.__name__.replace("_", "-")
        folder.mkdir(exist_ok=True)
        case = Case(folder.name)
        make(case)
        files = write(folder / "truth.json", case.truth()), write(folder / "results.json", case.results)
        write(folder / "expected.json", {"coco": twelve_numbers(*files)})


if __name__ == "__main__":
    main()
