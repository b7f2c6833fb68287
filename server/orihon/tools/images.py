"""Images are brought within the API's limits once, before they are first sent."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from orihon.errors import UserError
from orihon.session.blobs import Blobs
from orihon.session.entries import Image

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".ico"}
LONGEST_SIDE = 1568  # The API scales anything larger down to this.
SENT_BYTES = 1_500_000  # Far below the API's limit for one image, since all of them share a 32 MB request.
INPUT_BYTES = 32 * 1024 * 1024
INPUT_PIXELS = 64_000_000
_SENDABLE = ("PNG", "JPEG", "GIF", "WEBP")


def prepare_image(blobs: Blobs, source: bytes | Path, name: str) -> Image:
    from PIL import ExifTags
    from PIL import Image as Pillow

    too_large = UserError(
        f"{name} is over {INPUT_BYTES >> 20} MB or {INPUT_PIXELS // 10**6} megapixels. Scale it down first."
    )
    if (source.stat().st_size if isinstance(source, Path) else len(source)) > INPUT_BYTES:
        raise too_large
    data = source.read_bytes() if isinstance(source, Path) else source
    try:
        picture: Picture = Pillow.open(io.BytesIO(data), formats=[*_SENDABLE, "BMP", "TIFF", "ICO"])
        if picture.width * picture.height > INPUT_PIXELS:
            raise too_large
        kind, size = picture.format or "", picture.size
        picture.draft(None, (LONGEST_SIDE, LONGEST_SIDE))  # A JPEG decodes faster at a fraction of its size.
        picture.load()  # A damaged image would have every later request refused.
        upright = picture.getexif().get(ExifTags.Base.Orientation, 1) == 1
        if not (kind in _SENDABLE and upright and max(size) <= LONGEST_SIDE and len(data) <= SENT_BYTES):
            picture = _scaled(picture)
            kind, data = _encoded(picture, is_photo=kind in ("JPEG", "MPO"))
    except Pillow.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError):
        raise UserError(f"{name} is damaged, or is not an image. Use PNG, JPEG, GIF or WebP.") from None
    return Image(blob=blobs.put(data), media_type=f"image/{kind.lower()}", width=picture.width, height=picture.height)


def _scaled(picture: "Picture") -> "Picture":
    """Upright, small enough, and on white."""
    from PIL import Image as Pillow
    from PIL import ImageOps

    picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I;16"):  # `convert` would clip all but the darkest greys to white.
        picture = picture.convert("I").point(lambda grey: grey / 256)
    picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    if picture.mode == "RGB":
        return picture
    return Pillow.alpha_composite(Pillow.new("RGBA", picture.size, "white"), picture).convert("RGB")


def _encoded(picture: "Picture", *, is_photo: bool) -> tuple[str, bytes]:
    """In the best form that is small enough."""
    lossy = [("JPEG", 85), ("JPEG", 50)]
    for kind, quality in lossy if is_photo else [("PNG", 0), *lossy]:
        encoded = io.BytesIO()
        picture.save(encoded, kind, quality=quality, compress_level=3)
        if encoded.tell() <= SENT_BYTES:
            break
    return kind, encoded.getvalue()
