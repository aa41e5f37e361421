"""A self-signed certificate, for a site that has no authority of its own."""

import socket
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from accessd.config.settings import Settings
from accessd.store.files import written_whole

VALID = timedelta(days=825)  # the most that Apple's systems accept


def path(state_dir: Path) -> Path:
    return state_dir / "dashboard.pem"


def names(settings: Settings) -> list[str]:
    host = socket.gethostname().lower()
    return list(dict.fromkeys([f"{host}.local", host, "localhost", *settings.dashboard.hosts]))


def make(settings: Settings, addresses: Iterable[IPv4Address | IPv6Address]) -> str:
    """Returns its SHA-256, as browsers show it."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "accessd dashboard")])
    known_as: list[x509.GeneralName] = [
        x509.DNSName(n.encode("idna").decode()) for n in names(settings)
    ]
    known_as += map(x509.IPAddress, (ip_address("127.0.0.1"), *addresses))
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(1))
        .not_valid_after(now - timedelta(1) + VALID)
        .add_extension(x509.SubjectAlternativeName(known_as), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    with written_whole(path(settings.state_dir), 0o660) as file:
        file.write(certificate.public_bytes(pem))
        file.write(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain))
    return certificate.fingerprint(hashes.SHA256()).hex(":").upper()
