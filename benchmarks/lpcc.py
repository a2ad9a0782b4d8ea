"""Whole LPCC extraction against librosa's linear prediction alone, on the same frames."""

from measure import best_seconds

# isort: split
import librosa
import numpy as np
from scipy.signal import lfilter

from scorenorm.features.lpcc import lpcc

RATE = 16_000

if __name__ == "__main__":
    noise = np.random.default_rng(0).normal(0, 0.01, 30 * RATE)
    samples = lfilter([1], [1, -1.3, 0.8], noise).astype(np.float32)
    frames = librosa.util.frame(samples, frame_length=480, hop_length=240, axis=0)
    windowed = (frames * np.hamming(480)).astype(np.float32)
    ours, *theirs = best_seconds(
        lambda: lpcc(samples, RATE),
        lambda: librosa.lpc(windowed, order=20),
        lambda: [librosa.lpc(frame, order=20) for frame in windowed],
    )
    print("| Measure | Result | Target |\n|---|---|---|")
    print(f"| LPCC: speed over librosa.lpc's | {min(theirs) / ours:.1f} | at least 6 |")
