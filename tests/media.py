"""Small videos of any codec, container and timing."""

from fractions import Fraction

import cv2  # noqa: F401  before PyAV, as the package does

# isort: split
import av
import numpy as np


def encode(path, images, codec="libx264", *, times=None, beep=None, format=None, muxer=None, **settings):
    """At 25 a second unless `times` are given. With `beep`, there is sound, for 0.1 s from then."""
    path.parent.mkdir(parents=True, exist_ok=True)
    tick = Fraction(1, 1000 if times else 25)
    with av.open(str(path), "w", format, container_options=muxer) as container:
        video = container.add_stream(codec, 25)
        height, width = images[0].shape[:2]
        usual = {"width": width, "height": height, "pix_fmt": "yuv420p", "time_base": tick}
        for name, value in (usual | settings).items():
            setattr(video.codec_context, name, value)
        audio = beep is not None and container.add_stream("aac", 44100)
        for number, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts, frame.time_base = round(times[number] * 1000) if times else number, tick
            container.mux(video.encode(frame))
        container.mux(video.encode(None))
        if audio:
            seconds = np.arange(44100 * len(images) // 25) / 44100
            samples = np.sin(seconds * 3000) * (abs(seconds - beep - 0.05) < 0.05) / 2
            sound = av.AudioFrame.from_ndarray(np.float32([samples, samples]), "fltp", "stereo")
            sound.sample_rate, sound.pts = 44100, 0
            container.mux(audio.encode(sound) + audio.encode(None))
    return path


def beep_time(path):
    """When the sound begins, in seconds after the first frame."""
    with av.open(str(path)) as container:
        origin = next(container.decode(video=0)).time
    with av.open(str(path)) as container:
        for frame in container.decode(audio=0):
            samples = frame.to_ndarray()[0] / (1 if frame.format.name == "fltp" else 2**15)
            if (loud := np.flatnonzero(abs(samples) > 0.2)).size:
                return frame.time + loud[0] / len(samples) * frame.samples / frame.sample_rate - origin
    return None
