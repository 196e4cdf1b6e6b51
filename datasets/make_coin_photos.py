#!/usr/bin/env python3
"""Writes coin-photos/: the coins of coins.png laid on drawn tables, and their boxes as COCO instances.

Needs Pillow and NumPy.
"""
import json
import math
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

HERE = Path(__file__).resolve().parent
FOLDER = HERE / "coin-photos"
SEED = 2
PHOTO_COUNT = 28
WIDTH, HEIGHT = 480, 360
# Things are cut out or drawn at this size, and shrunk into place, which smooths their edges.
SIDE = 192

Floats = NDArray[np.float64]
# Centre x, centre y and radius, in pixels.
Circle = tuple[float, float, float]

# Roughly where the best-preserved coins are in coins.png.
COINS = ((46, 260, 28), (102, 195, 21), (244, 264, 24), (347, 187, 31), (172, 261, 28), (271, 119, 25),
         (212, 193, 23), (301, 264, 25), (154, 198, 19), (45, 125, 21), (335, 44, 28), (274, 194, 22), (205, 124, 20))
# Copper, silver and gold, each from its shadows through its middle tone to its highlights.
METALS = (((48, 20, 12), (186, 108, 66), (255, 220, 186)), ((34, 36, 42), (168, 172, 178), (255, 255, 255)),
          ((62, 38, 8), (208, 162, 62), (255, 244, 190)))
TABLES = (("wood", (104, 68, 44)), ("cloth", (36, 84, 68)), ("slate", (62, 68, 78)), ("wood", (190, 152, 108)),
          ("cloth", (40, 58, 100)), ("cloth", (104, 36, 46)), ("cloth", (196, 188, 170)))
PLASTICS = ((226, 218, 198), (176, 58, 52), (66, 124, 160), (84, 140, 112))


def noise(random: Generator, across: float, down: float) -> Floats:
    """Smooth noise the size of a photo, with features of about the given width and height."""
    knots = random.standard_normal((round(HEIGHT / down) + 1, round(WIDTH / across) + 1), np.float32)
    return np.asarray(Image.fromarray(knots).resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC), float)


def picture(values: Floats) -> Image.Image:
    return Image.fromarray(values.clip(0, 255).round().astype(np.uint8))


def cut_coin(photo: Image.Image, circle: Circle) -> Image.Image:
    """The coin in grey with an alpha channel. Its edge is where the brightness falls fastest along each ray."""
    x, y, radius = circle
    reach = radius * 1.2
    crop = photo.transform((SIDE, SIDE), Image.Transform.EXTENT, (x - reach, y - reach, x + reach, y + reach),
                           Image.Resampling.BICUBIC)
    angles, radii = np.linspace(0, 2 * math.pi, 90, endpoint=False), np.arange(SIDE * 0.36, SIDE * 0.49)
    rays = (np.exp(1j * angles)[:, None] * radii + SIDE / 2 * (1 + 1j))
    brightness = np.log1p(np.asarray(crop, float))[rays.imag.astype(int), rays.real.astype(int)]
    edge = radii[(brightness[:, :-6] - brightness[:, 6:]).argmax(1)]
    # Struck coins are not quite round, but anything finer than three lobes is noise.
    edge = np.fft.irfft(np.fft.rfft(edge)[:4], len(edge))
    outline = np.exp(1j * angles) * edge + SIDE / 2 * (1 + 1j)
    mask = Image.new("L", crop.size)
    ImageDraw.Draw(mask).polygon([(point.real, point.imag) for point in outline], 255)
    grey = np.asarray(crop.filter(ImageFilter.UnsharpMask(4, 50, 0)), float)
    face = grey[np.asarray(mask) > 0]
    return Image.merge("LA", (picture(132 + (grey - face.mean()) / face.std() * 44), mask)).crop(mask.getbbox())


def tinted_coin(random: Generator, coins: list[Image.Image]) -> Image.Image:
    grey, mask = coins[random.integers(len(coins))].split()
    tones = np.asarray(grey) * random.uniform(0.85, 1.08)
    channels = [picture(np.interp(tones, (0, 136, 255), ramp)) for ramp in np.transpose(random.choice(METALS))]
    # A small turn keeps the light in the relief on the side that the shadows imply.
    return Image.merge("RGBA", (*channels, mask)).rotate(random.uniform(-30, 30), Image.Resampling.BICUBIC, True)


def distractor(random: Generator) -> Image.Image:
    """A steel washer, or a round or square button."""
    down, across = np.indices((SIDE, SIDE)) * (2 / (SIDE - 1)) - 1
    kind = random.choice(["washer", "round", "square"])
    power = 5 if kind == "square" else 2
    distance = (abs(across) ** power + abs(down) ** power) ** (1 / power)
    if kind == "washer":
        colour, solid = np.array((150, 156, 162)), distance > 0.45
        height = np.tanh(np.minimum(1 - distance, distance - 0.45) * 14)
    else:
        colour, solid = random.choice(PLASTICS), np.hypot(abs(across) - 0.2, abs(down) - 0.2) > 0.1
        height = np.tanh((1 - distance) * 8) + 0.35 * np.tanh((distance - 0.68) * 14)
    shade = 1 + 3 * np.sum(np.gradient(height), axis=0) - 0.08 * (across + down)
    thing = picture(np.dstack([shade[..., None] * colour, 255 * (solid & (distance < 1))]))
    return thing.rotate(random.uniform(-30, 30), Image.Resampling.BICUBIC, True)


def table(random: Generator, material: str, colour: tuple[int, int, int]) -> Floats:
    down, across = np.mgrid[:HEIGHT, :WIDTH]
    if material == "wood":
        plank, position = np.divmod(down + random.integers(130), 130)
        rings = np.sin(down / 2.5 + 4 * noise(random, 260, 45) + 9 * plank)
        shade = 0.04 * rings + 0.045 * noise(random, 70, 1.6) + 0.04 * noise(random, 400, 16)
        shade += random.uniform(-0.08, 0.08, 4)[plank] - 0.4 * (position < 2)
    elif material == "cloth":
        folds = np.sum(np.gradient(noise(random, 170, 70)), axis=0)
        shade = 0.03 * (noise(random, 14, 1.5) + noise(random, 1.5, 14)) + 1.6 * folds
    else:
        layers = noise(random, 150, 70) + 0.25 * noise(random, 30, 16) + 0.06 * noise(random, 6, 5)
        shade = 0.1 * np.gradient(np.floor(layers * 1.5), axis=0) + 0.05 * layers + 0.035 * noise(random, 2, 2)
    return np.asarray((1 + shade[..., None]) * colour, float)


def lay(scene: Floats, thing: Image.Image, circle: Circle) -> NDArray[np.bool_]:
    """Draws a thing over its shadows, and returns the pixels that it covers."""
    x, y, radius = circle
    thing = thing.crop(thing.getbbox())
    scale = 2 * radius / max(thing.size)
    thing = thing.resize((round(thing.width * scale), round(thing.height * scale)), Image.Resampling.LANCZOS)
    layer = Image.new("RGBA", (WIDTH, HEIGHT))
    layer.paste(thing, (round(x - thing.width / 2), round(y - thing.height / 2)))
    mask = layer.getchannel("A")
    for length, darkness in ((0.13 * radius, 0.45), (0.04 * radius, 0.6)):
        shadow = mask.rotate(0, translate=(0.7 * length, length)).filter(ImageFilter.GaussianBlur(length))
        scene *= 1 - darkness * np.asarray(shadow)[..., None] / 255
    opacity = np.asarray(mask) / 255
    scene += (np.asarray(layer)[..., :3] - scene) * opacity[..., None]
    return np.asarray(opacity >= 0.5)


def find_room(random: Generator, taken: list[Circle], radius: float, count: int, margin: float) -> list[Circle]:
    """Takes room for a row in which each coin lies on a larger one. Returns nothing if the table is full."""
    for _ in range(50):
        x, y = random.uniform(margin, (WIDTH - margin, HEIGHT - margin))
        # At this distance the detector often proposes both coins, and NMS has to choose.
        step, heading = radius * random.uniform(0.6, 0.95), random.uniform(0, 2 * math.pi)
        row = [(x + level * step * math.cos(heading), y + level * step * math.sin(heading), radius * 0.8 ** level)
               for level in range(count)]
        if all(margin <= x <= WIDTH - margin and margin <= y <= HEIGHT - margin
               and all(math.dist((x, y), other[:2]) > size + other[2] + 3 for other in taken) for x, y, size in row):
            taken += row
            return row
    return []


def compose(random: Generator, coins: list[Image.Image], number: int) -> tuple[Image.Image, NDArray[np.int64]]:
    """A photo, and for each pixel the number of the coin that shows there, or 0."""
    scene = table(random, *TABLES[number % len(TABLES)])
    taken: list[Circle] = []
    circles: list[Circle] = []
    distant, dim, blurred = number % 15 == 7, number % 6 == 4, number % 10 == 5
    radius = random.uniform(12, 15) if distant else random.uniform(22, 26) if blurred else random.uniform(28, 36)
    for _ in range(0 if distant or blurred else random.integers(2, 4)):
        circles += find_room(random, taken, radius * random.uniform(0.8, 1.1), 2, radius * 1.2)
    for _ in range(random.integers(9, 13)):
        circles += find_room(random, taken, radius * random.uniform(0.7, 1.15), 1, radius * 0.4)
    for _ in range(random.integers(0, 3)):
        for circle in find_room(random, taken, radius * random.uniform(0.6, 0.9), 1, radius):
            lay(scene, distractor(random), circle)
    owners = np.zeros((HEIGHT, WIDTH), np.int64)
    for owner, circle in enumerate(circles, 1):
        owners[lay(scene, tinted_coin(random, coins), circle)] = owner

    down, across = np.mgrid[:HEIGHT, :WIDTH] / WIDTH
    from_lamp = np.hypot(across - random.uniform(0.2, 0.5), down - random.uniform(0.1, 0.4))[..., None]
    scene *= 0.3 + 0.7 * np.exp(-5 * from_lamp ** 2) if dim else 1.1 - 0.45 * from_lamp ** 2
    return picture(scene).filter(ImageFilter.GaussianBlur(1.6 if blurred else 0)), owners


def main() -> None:
    photo = Image.open(HERE / "coins.png").convert("L")
    coins = [cut_coin(photo, circle) for circle in COINS]
    images: list[dict[str, object]] = []
    annotations: list[dict[str, object]] = []
    FOLDER.mkdir(exist_ok=True)
    for number in range(1, PHOTO_COUNT + 1):
        image, owners = compose(np.random.default_rng([SEED, number]), coins, number)
        name = f"table-{number:02}.jpg"
        image.save(FOLDER / name, quality=74, optimize=True)
        images.append({"id": number, "file_name": name, "width": WIDTH, "height": HEIGHT})
        for owner in np.unique(owners[owners > 0]):
            # As in COCO, a box and its area cover only the part that shows.
            rows, columns = np.nonzero(owners == owner)
            box = [int(value) for value in (columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)]
            annotations.append({"id": len(annotations) + 1, "image_id": number, "category_id": 1, "bbox": box,
                                "area": len(rows), "iscrowd": 0})
    labels = {"info": {"description": "Coins from the Brooklyn Museum Collection, placed by make_coin_photos.py"},
              "categories": [{"id": 1, "name": "coin"}], "images": images, "annotations": annotations}
    (FOLDER / "labels.json").write_text(json.dumps(labels).replace('{"id"', '\n{"id"').replace(" \n", "\n") + "\n")


if __name__ == "__main__":
    main()
