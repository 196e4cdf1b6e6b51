"""Makes up a truth and a detector's results with the proportions of COCO's validation set."""
import itertools
import json
import math
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

SEED = 2017
DETECTIONS_AN_IMAGE = 100
CATEGORIES = [number for number in range(1, 91) if number not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)]
# As with COCO's people, three objects in ten are of the first class.
FREQUENCIES = list(itertools.accumulate([1.2] + [1 / (rank + 5) for rank in range(len(CATEGORIES) - 1)]))
SIZES = [(640, 480), (640, 427), (480, 640), (500, 375)]

Box = tuple[float, float, float, float]


class Thing(NamedTuple):
    category: int
    box: Box


class Scene:
    def __init__(self, chance: random.Random, size: tuple[int, int]) -> None:
        self.chance = chance
        self.width, self.height = size
        self.usual = [self.any_category() for _ in range(chance.randint(1, 6))]
        count = min(int(chance.lognormvariate(1.6, 0.95)), 90)
        self.objects = [Thing(chance.choice(self.usual), self.any_box()) for _ in range(count)]

    def any_category(self) -> int:
        return self.chance.choices(CATEGORIES, cum_weights=FREQUENCIES)[0]

    def any_box(self) -> Box:
        side, stretch = self.chance.lognormvariate(4, 1), self.chance.lognormvariate(0, 0.3)
        width, height = min(side * stretch, self.width), min(side / stretch, self.height)
        return self.chance.uniform(0, self.width - width), self.chance.uniform(0, self.height - height), width, height

    def near(self, box: Box, spread: float) -> Box:
        x, y, width, height = box
        # An error of a pixel costs a small box more.
        spread += 0.8 / math.sqrt(width * height)
        dx, dy, dw, dh = (self.chance.gauss(0, spread) for _ in range(4))
        return x + dx * width, y + dy * height, width * math.exp(dw), height * math.exp(dh)

    def guesses(self) -> Iterator[tuple[float, Thing]]:
        chance = self.chance
        for category, box in self.objects:
            score = chance.betavariate(2, 1.5)
            if chance.random() < 0.82:
                yield score, Thing(category, self.near(box, 0.02 + 0.1 * (1 - score)))
            for _ in range(chance.randint(0, 6)):
                yield score * chance.random() ** 3, Thing(category, self.near(box, 0.22))
            for _ in range(chance.randint(0, 2)):
                yield score * chance.random() ** 4, Thing(self.any_category(), self.near(box, 0.06))

    def detections(self) -> list[tuple[float, Thing]]:
        """The best come first, as they leave an NMS."""
        found = list(self.guesses())
        while len(found) < DETECTIONS_AN_IMAGE:
            category = self.chance.choice(self.usual) if self.chance.random() < 0.5 else self.any_category()
            found.append((self.chance.betavariate(0.6, 14), Thing(category, self.any_box())))
        return sorted(found, reverse=True)[:DETECTIONS_AN_IMAGE]


def members(image: int, thing: Thing) -> str:
    return '"image_id":%d,"category_id":%d,"bbox":[%.2f,%.2f,%.2f,%.2f]' % (image, thing.category, *thing.box)


def write_set(folder: Path, count: int) -> tuple[Path, Path]:
    """Returns the truth's file and the results'. Those that this script has already made are kept."""
    truth_file, results_file = folder / f"truth-{count}.json", folder / f"results-{count}.json"
    if truth_file.exists() and results_file.exists() and results_file.stat().st_mtime > Path(__file__).stat().st_mtime:
        return truth_file, results_file
    results_file.unlink(missing_ok=True)
    unfinished = results_file.with_suffix(".part")
    chance = random.Random(SEED)
    sizes = {image: chance.choice(SIZES) for image in chance.sample(range(1, 120 * count), count)}
    with truth_file.open("w") as truth, unfinished.open("w") as results:
        truth.write('{"info":{},"categories":' + json.dumps([{"id": n, "name": f"class {n}"} for n in CATEGORIES]))
        for place, (image, (width, height)) in enumerate(sizes.items()):
            truth.write("," if place else ',"images":[')
            truth.write(f'{{"id":{image},"file_name":"{image:012}.jpg","width":{width},"height":{height}}}')
        truth.write('],"annotations":[')
        labels = 0
        for place, (image, size) in enumerate(sizes.items()):
            scene = Scene(chance, size)
            for thing in scene.objects:
                mask_area = thing.box[2] * thing.box[3] * chance.uniform(0.3, 0.85)
                truth.write(f'{"," if labels else ""}{{"id":{labels + 1},{members(image, thing)},'
                            f'"area":{mask_area:.4f},"iscrowd":{int(chance.random() < 0.01)}}}')
                labels += 1
            results.write("," if place else "[")
            results.write(",".join(f'{{{members(image, thing)},"score":{score:.5f}}}'
                                   for score, thing in scene.detections()))
        truth.write("]}\n")
        results.write("]\n")
    unfinished.rename(results_file)
    return truth_file, results_file
