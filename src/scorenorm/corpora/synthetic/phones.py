"""How each phone sounds in an average male voice: one or two gestures with steady targets."""

from typing import NamedTuple

import numpy as np


class Gesture(NamedTuple):
    label: str  # TIMIT's
    ms: float
    f1: float
    f2: float
    f3: float
    hiss_hz: float = 4000
    voicing: float = 1
    aspiration: float = 0
    hiss: float = 0
    damping: float = 1  # widens the formants, as the nose does


_Formants = tuple[float, float, float]
_LIPS, _TEETH, _RIDGE = (280, 950, 2150), (300, 1350, 2650), (280, 1700, 2650)
_PALATE, _VELUM = (280, 1950, 2700), (280, 1900, 2300)


def _glide(label: str, ms: float, start: _Formants, end: _Formants) -> list[Gesture]:
    return [Gesture(label, 0.55 * ms, *start), Gesture(label, 0.45 * ms, *end)]


def _nasal(label: str, formants: _Formants) -> list[Gesture]:
    return [Gesture(label, 70, *formants, voicing=0.7, damping=2.2)]


def _fricatives(labels: str, place: _Formants, hz: float, hiss: float) -> list[list[Gesture]]:
    unvoiced, voiced = labels.split()
    return [
        [Gesture(unvoiced, 100, *place, hz, voicing=0, hiss=hiss)],
        [Gesture(voiced, 75, *place, hz, voicing=0.35, hiss=0.6 * hiss, damping=1.5)],
    ]


def _stops(labels: str, place: _Formants, hz: float, ms: float) -> list[list[Gesture]]:
    shut, unvoiced, humming, voiced = labels.split()
    return [
        [
            Gesture(shut, 50, *place, hz, voicing=0),
            Gesture(unvoiced, ms, *place, hz, voicing=0, aspiration=0.25, hiss=0.4),
        ],
        [
            Gesture(humming, 45, *place, hz, voicing=0.12, damping=3),
            Gesture(voiced, 0.6 * ms, *place, hz, voicing=0.4, hiss=0.3),
        ],
    ]


_PHONES = [
    [Gesture("iy", 100, 290, 2250, 2950)],
    [Gesture("ih", 80, 400, 1950, 2550)],
    [Gesture("eh", 90, 540, 1800, 2480)],
    [Gesture("ae", 130, 670, 1700, 2420)],
    [Gesture("aa", 120, 730, 1130, 2450)],
    [Gesture("ao", 120, 570, 860, 2430)],
    [Gesture("ah", 80, 620, 1220, 2480)],
    [Gesture("uh", 80, 450, 1060, 2280)],
    [Gesture("uw", 105, 310, 920, 2230)],
    [Gesture("er", 110, 470, 1330, 1680)],
    _glide("ey", 130, (490, 1850, 2500), (340, 2200, 2750)),
    _glide("ay", 155, (720, 1200, 2500), (420, 1950, 2550)),
    _glide("oy", 165, (540, 880, 2400), (390, 1900, 2500)),
    _glide("aw", 160, (710, 1350, 2480), (450, 950, 2350)),
    _glide("ow", 130, (540, 1050, 2350), (410, 830, 2300)),
    [Gesture("w", 65, 300, 650, 2200, voicing=0.7)],
    [Gesture("y", 60, 260, 2150, 3050, voicing=0.7)],
    [Gesture("r", 65, 340, 1080, 1420, voicing=0.8)],
    [Gesture("l", 65, 360, 1020, 2850, voicing=0.8)],
    [Gesture("hh", 65, 520, 1550, 2500, voicing=0, aspiration=0.3, damping=2)],
    _nasal("m", _LIPS),
    _nasal("n", _RIDGE),
    _nasal("ng", _VELUM),
    *_fricatives("f v", _LIPS, 2200, 0.15),
    *_fricatives("th dh", _TEETH, 4300, 0.15),
    *_fricatives("s z", _RIDGE, 5200, 0.7),
    *_fricatives("sh zh", _PALATE, 2800, 0.7),
    *_stops("pcl p bcl b", _LIPS, 1000, 35),
    *_stops("tcl t dcl d", _RIDGE, 3700, 40),
    *_stops("kcl k gcl g", _VELUM, 1900, 45),
    *_stops("tcl ch dcl jh", _PALATE, 2900, 85),
    [Gesture("pau", 120, 500, 1500, 2500, voicing=0)],
    [Gesture("h#", 160, 500, 1500, 2500, voicing=0)],
]

GESTURES = [gesture for phone in _PHONES for gesture in phone]
DURATIONS_MS = np.array([gesture.ms for gesture in GESTURES])
TARGETS = np.array([gesture[2:] for gesture in GESTURES])  # f1 to damping

_ends = np.cumsum([len(phone) for phone in _PHONES]).tolist()
# CMUdict's phones, and the silences PAU and H#, as rows of the three tables above.
ROWS = {
    phone[-1].label.upper(): range(end - len(phone), end)
    for phone, end in zip(_PHONES, _ends, strict=True)
}
