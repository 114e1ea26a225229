"""A proxy on loopback that answers for hosts itself, for a driver whose endpoints cannot be set."""

import datetime
import selectors
import socket
import socketserver
import threading

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa


def made_up_certificate(hosts):
    """Its key and itself, in PEM."""
    key = rsa.generate_private_key(65537, 2048)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "made up")])
    now = datetime.datetime.now(datetime.UTC)
    day = datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(host) for host in hosts]), critical=False)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private, certificate.public_bytes(pem)


class Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        host = self.rfile.readline().decode().split()[1].removesuffix(":443")
        while self.rfile.readline().strip():
            pass
        if host not in self.server.ports:
            self.wfile.write(b"HTTP/1.1 403 Forbidden\r\n\r\n")
            return
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        with (
            socket.create_connection(("127.0.0.1", self.server.ports[host])) as far,
            selectors.DefaultSelector() as both,
        ):
            far.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            both.register(self.request, selectors.EVENT_READ, far)
            both.register(far, selectors.EVENT_READ, self.request)
            while True:
                for ready, _ in both.select():
                    if not (data := ready.fileobj.recv(65536)):
                        return
                    ready.data.sendall(data)


class Tunnel(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, ports):
        """`ports` has the local port that stands in for each host."""
        super().__init__(("127.0.0.1", 0), Connection)
        self.ports = ports
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request, client_address):
        """A driver hangs up without a word when its process ends."""
