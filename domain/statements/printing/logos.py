"""A letterhead's logo: a JPEG small enough to go into every file."""

import io

from PIL import Image, ImageOps

from domain.core.errors import Invalid

_LARGEST = (600, 200)
# A pixel no darker than this is paper.
_FAINT = 12


def trimmed(upright_jpeg: bytes) -> bytes:
    """Without its white margins."""
    image, logo = Image.open(io.BytesIO(upright_jpeg)), io.BytesIO()
    drawn = ImageOps.invert(image).point(lambda level: level > _FAINT).getbbox()
    if drawn is None:
        raise Invalid.field("logoFileId", "这张图片印在白纸上是空白的，请换一张深色的标志")
    mark = image.crop(drawn)
    mark.thumbnail(_LARGEST)
    mark.save(logo, "JPEG", quality=92, subsampling=0)
    return logo.getvalue()


def size_of(logo: bytes) -> tuple[int, int]:
    return Image.open(io.BytesIO(logo)).size
