"""HDR pictures, which most phones now record, in the ordinary colours that the encoders know (ITU-R BT.2100)."""

from functools import cache

import numpy as np
from PIL import Image, ImageFilter

CURVES = PQ, HLG = 16, 18  # FFmpeg's numbers for the two transfer curves
WHITE_NITS = 203  # BT.2408's white, which is not the brightest that HDR can show
KNEE = 0.7  # brighter light is squeezed into what is left
BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
GRID = 65


def tone_mapped(pixels: np.ndarray, curve: int) -> np.ndarray:
    """uint8 [height, width, 3], from and to."""
    return np.array(Image.fromarray(pixels).filter(_table(curve)))


@cache
def _table(curve: int) -> ImageFilter.Color3DLUT:
    """FFmpeg can make such a table too, but takes seconds for each size of picture."""
    coded = np.indices((GRID,) * 3).reshape(3, -1)[::-1].T / (GRID - 1)  # red varies fastest
    nits = _pq_nits(coded) if curve == PQ else _hlg_nits(coded)
    light = (nits @ BT2020_TO_BT709.T / WHITE_NITS).clip(min=0)
    peak = light.max(1, keepdims=True).clip(min=KNEE)
    squeezed = KNEE + (1 - KNEE) * (peak - KNEE) / (peak + 1 - 2 * KNEE)
    return ImageFilter.Color3DLUT(GRID, ((light * squeezed / peak) ** (1 / 2.4)).astype(np.float32))


def _pq_nits(coded: np.ndarray) -> np.ndarray:
    root = coded ** (1 / 78.84375)
    return 10_000 * ((root - 0.8359375).clip(min=0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)


def _hlg_nits(coded: np.ndarray) -> np.ndarray:
    scene = np.where(coded <= 0.5, coded**2 / 3, (np.exp((coded - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return 1000 * (scene @ [0.2627, 0.678, 0.0593])[:, None] ** 0.2 * scene
