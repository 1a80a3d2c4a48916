"""Small files, as scanners, phones and office programs write them."""

import hashlib
import io
import zipfile

import pillow_heif
from cryptography.hazmat.decrepit.ciphers.algorithms import ARC4
from cryptography.hazmat.primitives.ciphers import Cipher
from PIL import Image

BLACK_CORNER = b"0 0 0 rg 0 100 50 100 re f"  # the top left quarter of a 100 × 200 page
_PASSWORD_PADDING = bytes.fromhex("28BF4E5E4E758A4164004E56FFFA01082E2E00B6D0683E802F0CA9FE6453697A")


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def heic(image, **options):
    pillow_heif.from_pillow(image.convert("RGB")).save(file := io.BytesIO(), **options)
    return file.getvalue()


def oriented(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif.tobytes()


def zipped(*names, content=b"x"):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(zipfile.ZipInfo(name), content)
    return file.getvalue()


def stream(data, entries=""):
    return b"<< %b /Length %d >>\nstream\n%b\nendstream" % (entries.encode(), len(data), data)


def pdf(drawing=BLACK_CORNER, *more, count=1, size=(100, 200), page="", catalog="", trailer=""):
    """The drawing is object 3, and `more` are objects 4 and up."""
    first = 4 + len(more)
    kids = " ".join(f"{first + index} 0 R" for index in range(count))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog} >>".encode(),
        f"<< /Type /Pages /Kids [{kids}] /Count {count} >>".encode(),
        stream(drawing),
        *more,
        *[f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {size[0]} {size[1]}] /Contents 3 0 R {page} >>".encode()]
        * count,
    ]
    file, table = b"%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {trailer} >>\nstartxref\n{len(file)}\n%%EOF\n"
    return file + (table + end).encode()


def encrypted_pdf(user_password):
    """The standard security handler, revision 2, with printing and copying forbidden."""

    def padded(password):
        return (password + _PASSWORD_PADDING)[:32]

    def rc4(key, data):
        return Cipher(ARC4(key), None).encryptor().update(data)

    owner = rc4(hashlib.md5(padded(b"owner")).digest()[:5], padded(user_password))
    key = hashlib.md5(padded(user_password) + owner + (-64).to_bytes(4, "little", signed=True) + b"id").digest()[:5]
    handler = f"<< /Filter /Standard /V 1 /R 2 /P -64 /O <{owner.hex()}> /U <{rc4(key, _PASSWORD_PADDING).hex()}> >>"
    drawing = rc4(hashlib.md5(key + bytes([3, 0, 0, 0, 0])).digest()[:10], BLACK_CORNER)
    return pdf(drawing, handler.encode(), trailer="/Encrypt 4 0 R /ID [(id) (id)]")
