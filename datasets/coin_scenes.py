"""Draws the pictures that make_detector.py trains on: embossed discs among shapes that are not discs."""
import math

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

Floats = NDArray[np.float32]
# Centre x, centre y, width and height, in pixels.
Box = tuple[float, float, float, float]

SCENE_SIDE = 160
LETTERBOX_FILL = 114
COIN_DIAMETERS = (20, 96)


def log_uniform(random: Generator, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def smooth_noise(random: Generator, side: int, grain: float) -> Floats:
    knots = max(2, round(side / grain))
    coarse = Image.fromarray(random.standard_normal((knots, knots), np.float32))
    return np.asarray(coarse.resize((side, side), Image.Resampling.BICUBIC), np.float32)


def tinted(random: Generator, brightness: float, saturation: float) -> Floats:
    return np.asarray(brightness * (1 + saturation * random.uniform(-1, 1, 3)), np.float32)


def embossed_face(random: Generator, rim: Floats) -> Floats:
    """The brightness, around 1, of a random relief that is lit from one side."""
    side = len(rim)
    figure = np.tanh(smooth_noise(random, side, side / random.uniform(4, 12)) * random.uniform(1, 4))
    detail = smooth_noise(random, side, random.uniform(1.5, 4))
    height = figure * random.uniform(0.3, 1) + detail * random.uniform(0.1, 0.6) + rim * random.uniform(0, 2.5)
    slope_y, slope_x = np.gradient(height)
    light = random.uniform(0, 2 * math.pi)
    shading = (slope_x * math.cos(light) + slope_y * math.sin(light)) * log_uniform(random, 0.15, 1.1)
    patina = smooth_noise(random, side, side / 3) * random.uniform(0, 0.15)
    return np.asarray(1 + shading + patina + rim * random.uniform(-0.25, 0.35), np.float32)


def paste(scene: Floats, colours: Floats, opacity: Floats, left: int, top: int) -> None:
    """Blends a square patch in, cropped to the scene."""
    covered = scene[max(top, 0):top + len(opacity), max(left, 0):left + len(opacity)]
    rows = slice(max(-top, 0), max(-top, 0) + covered.shape[0])
    columns = slice(max(-left, 0), max(-left, 0) + covered.shape[1])
    covered += (colours[rows, columns] - covered) * opacity[rows, columns, None]


def draw_coin(random: Generator, scene: Floats, x: int, y: int, radius: float, colour: Floats) -> Box:
    reach = math.ceil(radius * 1.25) + 2
    down, across = np.mgrid[-reach:reach + 1, -reach:reach + 1].astype(np.float32)
    angle = np.arctan2(down, across)
    # Struck coins are not quite round.
    wobble = sum(random.uniform(0, 0.1 / lobes ** 1.2) * np.cos(lobes * angle + random.uniform(0, 2 * math.pi))
                 for lobes in (2, 3, 4, 5, 7))
    depth = radius * (1 + wobble) - np.hypot(across, down)
    opacity = np.clip(depth + 0.5, 0, 1)
    rim = np.exp(-((depth - radius * random.uniform(0, 0.14)) / random.uniform(0.8, 2.2)) ** 2)
    face = embossed_face(random, rim)[..., None] * colour
    shadow_x, shadow_y = random.integers(-2, 3, 2).tolist()
    paste(scene, np.zeros_like(face), opacity * random.uniform(0, 0.6), x - reach + shadow_x, y - reach + shadow_y)
    paste(scene, face, opacity, x - reach, y - reach)
    rows, columns = np.nonzero(depth > 0)
    left, right, top, bottom = int(columns.min()), int(columns.max()) + 1, int(rows.min()), int(rows.max()) + 1
    return x - reach + (left + right) / 2, y - reach + (top + bottom) / 2, right - left, bottom - top


def distractor_outline(random: Generator, side: int) -> Image.Image:
    outline = Image.new("L", (side, side))
    pen = ImageDraw.Draw(outline)
    middle, stroke = side / 2, int(random.integers(1, 2 + side // 10))
    kind = random.choice(["polygon", "square", "bar", "oval", "arc", "scribble", "stripes", "blob"])
    thickness = side * random.uniform(0.05, 0.26)
    if kind == "polygon":
        pen.polygon(random.uniform(0, side, 2 * random.integers(3, 7)).tolist(), fill=255)
    elif kind == "square":
        pen.regular_polygon((middle, middle, middle), int(random.integers(3, 5)), fill=255)
    elif kind == "bar":
        pen.rounded_rectangle((0, middle - thickness, side, middle + thickness), random.uniform(0, thickness), 255)
    elif kind == "oval":
        pen.ellipse((0, middle - thickness, side, middle + thickness), fill=255)
    elif kind == "arc":
        pen.arc((0, 0, side - 1, side - 1), 0, random.uniform(90, 290), 255, stroke)
    elif kind == "scribble":
        pen.line(random.uniform(0, side, 2 * random.integers(2, 9)).tolist(), 255, stroke)
    elif kind == "stripes":
        for row in range(0, side, stroke + int(random.integers(2, 9))):
            pen.line((0, row, side, row), 255, stroke)
    else:
        outline = Image.fromarray(smooth_noise(random, side, side / random.uniform(4, 10)) > 0.2).convert("L")
    return outline.rotate(random.choice([0, 90, *random.uniform(0, 360, 3)]), Image.Resampling.BILINEAR)


def draw_distractor(random: Generator, scene: Floats, saturation: float) -> None:
    side = round(log_uniform(random, 12, 130))
    opacity = np.asarray(distractor_outline(random, side), np.float32) / np.float32(255)
    # Some have a coin's surface, so that texture alone does not give a coin away.
    if random.random() < 0.4:
        surface = embossed_face(random, np.zeros_like(opacity))
    else:
        surface = smooth_noise(random, side, log_uniform(random, 2, 60)) * np.float32(random.uniform(0, 0.3)) + 1
    left, top = (random.integers(0, SCENE_SIDE, 2) - side // 2).tolist()
    paste(scene, surface[..., None] * tinted(random, random.uniform(0.03, 1), saturation), opacity, left, top)


def draw_background(random: Generator, saturation: float) -> Floats:
    shade = random.uniform(0.05, 0.85) + smooth_noise(random, SCENE_SIDE, 80) * random.uniform(0, 0.12)
    roughness = log_uniform(random, 0.005, 0.2)
    for grain in (24, 8, 3):
        shade += smooth_noise(random, SCENE_SIDE, grain) * roughness * random.random()
    return np.asarray(shade[..., None] * tinted(random, 1, saturation), np.float32)


def scatter_coins(random: Generator, scene: Floats, view_height: int, saturation: float) -> list[Box]:
    boxes: list[Box] = []
    usual_diameter = log_uniform(random, *COIN_DIAMETERS)
    for _ in range(random.integers(2, 30)):
        radius = float(np.clip(usual_diameter * random.uniform(0.7, 1.4), *COIN_DIAMETERS)) / 2
        margin = round(radius * 0.75)
        x, y = int(random.integers(margin, SCENE_SIDE - margin)), int(random.integers(margin, view_height - margin))
        if any(math.hypot(x - other_x, y - other_y) < radius + width / 2 for other_x, other_y, width, _ in boxes):
            continue
        colour = tinted(random, random.uniform(0.2, 0.85), saturation * 0.5)
        boxes.append(draw_coin(random, scene, x, y, radius, colour))
    return boxes


def draw_scene(random: Generator) -> tuple[NDArray[np.uint8], list[Box]]:
    """An RGB picture and the boxes of its coins. Padding is only ever below: training turns the pictures."""
    saturation = 0 if random.random() < 0.4 else random.uniform(0, 0.7)
    view_height = SCENE_SIDE if random.random() < 0.6 else SCENE_SIDE - int(random.integers(4, 60))
    has_coins = random.random() < 0.65
    scene = draw_background(random, saturation)
    for _ in range(round(log_uniform(random, 1, 25)) - 1 if has_coins else random.integers(8, 70)):
        draw_distractor(random, scene, saturation)
    boxes = scatter_coins(random, scene, view_height, saturation) if has_coins else []
    scene += random.standard_normal((SCENE_SIDE, SCENE_SIDE, 1), np.float32) * random.uniform(0, 0.03)
    sharp = Image.fromarray((scene.clip(0, 1) * 255).astype(np.uint8))
    pixels = np.array(sharp.filter(ImageFilter.GaussianBlur(random.uniform(0, 0.9))), np.uint8)
    pixels[view_height:] = LETTERBOX_FILL
    return pixels, boxes
