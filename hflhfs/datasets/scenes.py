"""Toy scenes: generated still lifes, traced by five simulated annotators. No person labelled them.

Each holds what makes real photos hard: shading, stripes and shadows that are no boundary, and one object
of nearly the floor's colour, whose faint outline is one.
"""

import colorsys

import cv2
import numpy as np

from .._core.thinning import label_boundaries, thin
from .sample import SPLITS, Sample, Scene, parts_of

HEIGHT, WIDTH = 161, 241
ANNOTATOR_DETAIL = (0.1, 0.35, 0.5, 0.7, 0.95)  # The chance that each one outlines a given part.
_Y, _X = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)


def toy(split: str, count: int) -> list[Sample]:
    """`count` scenes of 161x241 pixels, the same on every call. No two splits share a scene."""
    parts_of(split, count)
    return [_sample(split, index) for index in range(count)]


def toy_objects(split: str, count: int) -> list[Scene]:
    """The same scenes, with masks and boxes. An object's class, 1 to 3, is its strongest colour channel."""
    parts_of(split, count)
    return [_objects(split, index) for index in range(count)]


def _objects(split: str, index: int) -> Scene:
    image, parts, owners = _scene(np.random.default_rng([SPLITS.index(split), index]))
    objects = owners[parts]
    masks = [objects == number for number in np.unique(objects) if number > 1]
    kinds = np.array([1 + image[mask].mean(0).argmax() for mask in masks])
    boxes = np.array([cv2.boundingRect(mask.astype(np.uint8)) for mask in masks])
    boxes[:, 2:] += boxes[:, :2]
    classes = np.tensordot(kinds, masks, 1).astype(np.uint8)
    return Scene(f"toy-{split}-{index:03}", "toy scenes", image, classes, boxes, kinds)


def _sample(split: str, index: int) -> Sample:
    rng = np.random.default_rng([SPLITS.index(split), index])
    image, parts, owners = _scene(rng)
    segmentations = np.array([_annotate(parts, owners, each, rng) for each in ANNOTATOR_DETAIL], np.uint16)
    boundaries = np.array([thin(label_boundaries(labels)) for labels in segmentations])
    return Sample(f"toy-{split}-{index:03}", image, segmentations, boundaries, "toy scenes")


def _scene(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The image, an (H, W) map of parts, and for each part the one that stands for its whole object."""
    floor_colour, light = _colour(rng, 0.35), rng.choice([-1, 1])
    parts = (_Y + 4 * _noise(rng, 70) > rng.uniform(50, 80) + rng.uniform(-0.1, 0.1) * (_X - 120)).astype(int)
    wall = _surface(_colour(rng, 0.25), 1.1 - _Y / 400, rng)
    image = np.where(parts[..., None], _surface(floor_colour, 0.75 + _Y / 600, rng), wall)
    owners = [0, 1]
    count = rng.integers(3, 5)
    columns = rng.permutation(np.linspace(42, WIDTH - 42, count)) + rng.uniform(-10, 10, count)
    for number, (x, y) in enumerate(zip(columns, np.sort(rng.uniform(62, 118, count)))):
        radii = rng.uniform(22, 40, 2)
        reach = _reach(x, y, radii, rng)
        body = reach < 1
        shadow = np.hypot((_X - x - 22 * light) / (1.2 * radii[0]), (_Y - y - 0.8 * radii[1]) / 11) < 1
        image *= 1 - 0.4 * _blur(shadow & (parts == 1), 1.5)[..., None]
        shading = 1 - 0.18 * reach**2 - 0.14 * (light * (_X - x) / radii[0] + (_Y - y) / radii[1])
        colour = floor_colour * rng.uniform(0.92, 1.12, 3) if number == count - 1 else _colour(rng, 0.7)
        cap = _reach(x + rng.uniform(-15, 15), y - radii[1], radii * rng.uniform(0.6, 1), rng) < 1
        spot = _reach(x + rng.uniform(-8, 8), y + rng.uniform(3, 10), radii * 0.3, rng) < 1
        whole = len(owners)
        for mask, mix in ((body, 0), (body & cap, 0.45), (body & spot, 0.35))[: rng.integers(2, 4)]:
            image[mask] = _surface((1 - mix) * colour + mix * _colour(rng, 0.8), shading, rng)[mask]
            parts[mask] = len(owners)
            owners.append(whole)
    image = _blur(image, 0.6) + rng.normal(0, 0.008, image.shape)
    return np.rint(255 * image.clip(0, 1)).astype(np.uint8), parts, np.array(owners)


def _reach(x: float, y: float, radii: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(H, W) distance from a centre, scaled to be 1 on the outline of a random lumpy or boxy shape."""
    across, down, power = (_X - x) / radii[0], (_Y - y) / radii[1], rng.choice([1.6, 2, 2, 6])
    angle = np.arctan2(down, across)
    lumps = sum(rng.uniform(0, 0.25 / k) * np.cos(k * angle + rng.uniform(0, 7)) for k in (2, 3, 5))
    return (abs(across) ** power + abs(down) ** power) ** (1 / power) / (1 + 2 * lumps / power)


def _surface(colour: np.ndarray, shading: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(H, W, 3) of one material: plain, mottled or striped."""
    angle, period = rng.uniform(0, np.pi), rng.uniform(6, 11)
    phase = (_X * np.cos(angle) + _Y * np.sin(angle)) * 2 * np.pi / period + _noise(rng, 20)
    textures = (0.015 * _noise(rng, 6), 0.08 * _noise(rng, 3), 0.11 * np.tanh(2 * np.sin(phase)))
    return colour * (shading * (1 + textures[rng.integers(3)] + 0.03 * _noise(rng, 30)))[..., None]


def _annotate(parts: np.ndarray, owners: np.ndarray, detail: float, rng: np.random.Generator) -> np.ndarray:
    """One annotator's labels: some parts left inside their object, every line drawn with a shaky hand."""
    labels = np.where(rng.random(len(owners)) < detail, np.arange(len(owners)), owners)[parts]
    rows = np.rint(_Y + 0.6 * _noise(rng, 14)).astype(int).clip(0, HEIGHT - 1)
    columns = np.rint(_X + 0.6 * _noise(rng, 14)).astype(int).clip(0, WIDTH - 1)
    return 1 + np.unique(labels[rows, columns], return_inverse=True)[1].reshape(HEIGHT, WIDTH)


def _colour(rng: np.random.Generator, saturation: float) -> np.ndarray:
    hsv = rng.random(), saturation * rng.uniform(0.6, 1), rng.uniform(0.6, 0.95)
    return np.array(colorsys.hsv_to_rgb(*hsv))


def _noise(rng: np.random.Generator, grain: int) -> np.ndarray:
    """(H, W) smooth noise of about unit strength, with bumps `grain` pixels apart."""
    coarse = rng.standard_normal((HEIGHT // grain + 2, WIDTH // grain + 2), np.float32)
    return cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)


def _blur(values: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(values.astype(np.float32), (0, 0), sigma)
