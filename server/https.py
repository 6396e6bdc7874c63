"""Certificates. Browsers give a page its location only over HTTPS."""

import ipaddress
import socket
import ssl
from datetime import UTC, datetime, timedelta

import psutil
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID
from msgspec.structs import replace

from banksman.core.errors import InputError
from banksman.server.settings import Settings

_VALID_FOR = timedelta(days=365)
_RENEWED_WITHIN = timedelta(days=30)


def checked(settings: Settings) -> Settings:
    if settings.certificate or settings.key:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(
                settings.certificate, settings.key, lambda: b""
            )
        except OSError as error:
            raise InputError(
                f"--certificate and --key must be a matching pair of PEM files: {error}"
            ) from error
    return settings


def for_local_network(settings: Settings, host: str | None) -> Settings:
    """The certificate is kept while it serves, so that phones need accept it only once."""
    addresses = [host] if host and host != "0.0.0.0" else _local_addresses()
    if not addresses:
        raise InputError("this machine has no network address for phones to reach")
    names = x509.SubjectAlternativeName(
        [_name(each) for each in dict.fromkeys([*addresses, "127.0.0.1"])]
    )
    certificate, key = (settings.data_file(name) for name in ("lan-certificate.pem", "lan-key.pem"))
    if not _still_serves(certificate.read_bytes(), names):
        for path, content in zip((certificate, key), _self_signed(names), strict=True):
            path.write_bytes(content)
    public_url = settings.public_url or f"https://{addresses[0]}:{settings.port}"
    return replace(
        settings,
        host=host or "0.0.0.0",
        public_url=public_url,
        certificate=str(certificate),
        key=str(key),
    )


def _local_addresses() -> list[str]:
    """Home and site routers hand out 192.168 addresses, and container bridges seldom do."""
    found = {
        each.address
        for own in psutil.net_if_addrs().values()
        for each in own
        if each.family == socket.AF_INET
    }
    usable = (each for each in found if not each.startswith(("127.", "169.254.")))
    return sorted(usable, key=lambda each: (not each.startswith("192.168."), each))


def _name(address: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(address))
    except ValueError:
        return x509.DNSName(address)


def _still_serves(pem: bytes, names: x509.SubjectAlternativeName) -> bool:
    if not pem:
        return False
    certificate = x509.load_pem_x509_certificate(pem)
    is_fresh = certificate.not_valid_after_utc > datetime.now(UTC) + _RENEWED_WITHIN
    return is_fresh and certificate.extensions.get_extension_for_class(type(names)).value == names


def _self_signed(names: x509.SubjectAlternativeName) -> tuple[bytes, bytes]:
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Banksman on this network")])
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + _VALID_FOR)
        .add_extension(names, critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, private = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    return certificate.public_bytes(pem), key.private_bytes(
        pem, private, serialization.NoEncryption()
    )
