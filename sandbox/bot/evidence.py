"""What the bot keeps of one attempt: a log of its steps and, if asked, a recording of them."""

import tempfile
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from sandbox.books import CHINA

_FRAMES_PER_SECOND = 1
_SIZE = (960, 540)


@dataclass
class Journal:
    filming: bool = False
    lines: list[str] = field(default_factory=list)
    frames: list[bytes] = field(default_factory=list)

    def note(self, step: str) -> None:
        self.lines.append(f"{datetime.now(CHINA):%Y-%m-%d %H:%M:%S} {step}\n")

    def log(self) -> bytes:
        return "".join(self.lines).encode()

    def recording(self) -> bytes:
        """An MP4 video with a frame for each step."""
        import cv2
        import numpy

        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "recording.mp4")
            video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), _FRAMES_PER_SECOND, _SIZE)
            for frame in self.frames:
                picture = cv2.imdecode(numpy.frombuffer(frame, numpy.uint8), cv2.IMREAD_COLOR)
                video.write(cv2.resize(picture, _SIZE, interpolation=cv2.INTER_AREA))
            video.release()
            return path.read_bytes()
