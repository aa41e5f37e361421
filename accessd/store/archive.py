"""A backup's file: the key and the database, compressed and encrypted. See docs/backup.md."""

import gzip
import io
import os
import shutil
import unicodedata
import zlib
from pathlib import Path
from typing import Any, BinaryIO

from cryptography.cobblestone import Cobblestone128Decryptor, Cobblestone128Encryptor
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from accessd.core.errors import AccessdError
from accessd.store.database import KEY_NAME, NAME
from accessd.store.files import open_shared
from accessd.store.secret import KEY_BYTES

FAMILY = b"accessd backup "
MAGIC = FAMILY + b"1\n"
SALT_BYTES = 16
CHUNK_BYTES = 1 << 20


def pack(folder: Path, passphrase: str, file: BinaryIO) -> None:
    file.write(MAGIC + (salt := os.urandom(SALT_BYTES)))
    encryptor = Cobblestone128Encryptor(_key(passphrase, salt), MAGIC)
    compressor = zlib.compressobj(level=1, wbits=31)
    for name in (KEY_NAME, NAME):
        with (folder / name).open("rb") as plain:
            while chunk := plain.read(CHUNK_BYTES):
                file.write(encryptor.update(compressor.compress(chunk)))
    file.write(encryptor.update(compressor.flush()) + encryptor.finalize())


def is_backup(path: Path, magic: bytes = FAMILY) -> bool:
    with path.open("rb") as file:
        return file.read(len(magic)) == magic


def check(path: Path) -> None:
    """Before anyone is asked for a passphrase."""
    if not is_backup(path):
        raise AccessdError(f"{path} is not a backup. Name a file that `accessd backup` made.")
    if not is_backup(path, MAGIC):
        raise AccessdError(f"{path} was written by a newer accessd. Upgrade this one.")


def unpack(path: Path, passphrase: str, folder: Path) -> None:
    check(path)
    with path.open("rb") as file:
        salt = file.read(len(MAGIC) + SALT_BYTES)[len(MAGIC) :]
        decrypted = _Decrypted(file, Cobblestone128Decryptor(_key(passphrase, salt), MAGIC))
        try:
            with gzip.open(io.BufferedReader(decrypted)) as plain:
                with open_shared(folder / KEY_NAME) as key:
                    key.write(plain.read(KEY_BYTES))
                with open_shared(folder / NAME) as database:
                    shutil.copyfileobj(plain, database)
        except InvalidTag:
            raise AccessdError(
                f"The passphrase is wrong, or {path} is damaged or cut short. Nothing has changed."
            ) from None


def _key(passphrase: str, salt: bytes) -> bytes:
    """It takes 128 MB, which the smallest Pi 4 can spare."""
    typed = unicodedata.normalize("NFC", passphrase).encode(errors="surrogateescape")
    return Scrypt(salt, length=16, n=2**17, r=8, p=1).derive(typed)


class _Decrypted(io.RawIOBase):
    def __init__(self, file: BinaryIO, decryptor: Cobblestone128Decryptor) -> None:
        self._file, self._decryptor = file, decryptor
        self._ready, self._ended = io.BytesIO(), False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self._ready.readinto(buffer)) and not self._ended:
            self._ended = not (chunk := self._file.read(CHUNK_BYTES))
            plain = self._decryptor.update(chunk) if chunk else self._decryptor.finalize()
            self._ready = io.BytesIO(plain)
        return count
