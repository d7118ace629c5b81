import subprocess

from app.embedded.server import Server


class Valkey(Server):
    kind = "valkey"
    title = "Valkey"
    package = "valkey-server"
    socket_name = "valkey.sock"

    @property
    def url(self) -> str:
        return f"unix://{self.socket}"

    def launch(self, lock: int) -> subprocess.Popen[str]:
        return self.spawn(
            "valkey-server",
            *("--port", "0"),
            *("--unixsocket", str(self.socket)),
            *("--save", ""),
            cwd=self.socket.parent,
            lock=lock,
        )
