"""The colours of every window and overlay, as red, green, blue and opacity."""

Colour = tuple[float, float, float, float]

BACKGROUND = (0.055, 0.063, 0.078, 1.0)
PANEL = (0.055, 0.063, 0.078, 0.78)
SHADOW = (0.0, 0.03, 0.05, 0.35)
KEYCAP = (1.0, 1.0, 1.0, 0.14)
WHITE = (1.0, 1.0, 1.0, 1.0)
MUTED = (0.68, 0.72, 0.77, 1.0)
ACCENT = (0.30, 0.95, 0.80, 1.0)
AMBER = (1.0, 0.76, 0.28, 1.0)
RED = (1.0, 0.36, 0.38, 1.0)
GREEN = (0.50, 0.93, 0.40, 1.0)
BLUE = (0.38, 0.66, 1.0, 1.0)
GAZE = (1.0, 0.93, 0.35, 1.0)
IDENTITIES = (ACCENT, AMBER, (1.0, 0.55, 0.82, 1.0), BLUE, GREEN, (0.75, 0.62, 1.0, 1.0))


def faded(colour: Colour, opacity: float) -> Colour:
    return (*colour[:3], colour[3] * opacity)
