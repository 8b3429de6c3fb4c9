"""The real ntfy server on a loopback port, and a phone that reads its topics and presses buttons."""

import json
import secrets
import socket
import subprocess
import urllib.request

from tests.support.parts import CACHE, missing, wait_for

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fresh_topic():
    return f"hookrack-{secrets.token_hex(16)}"


class Ntfy:
    """`with Ntfy(folder) as ntfy:`. A `private` one lets in only `ntfy.token`."""

    def __init__(self, folder, *, private=False):
        program = CACHE / "ntfy" / "bin" / "ntfy"
        if not program.exists():
            missing("ntfy is not installed: run .ci/install-ntfy")
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            address = f"127.0.0.1:{free.getsockname()[1]}"
        self.url, self.token = f"http://{address}", ""
        config = {
            "listen-http": address,
            "base-url": self.url,
            "cache-file": str(folder / "cache.db"),
            "visitor-request-limit-exempt-hosts": "127.0.0.1",
        }
        if private:
            config |= {"auth-file": str(folder / "auth.db"), "auth-default-access": "deny-all"}
        path = folder / "server.yml"
        path.write_text(json.dumps(config))
        quiet = {
            "env": {"HOME": str(folder), "NTFY_PASSWORD": secrets.token_hex(8)},
            "stderr": subprocess.DEVNULL,
        }
        self.process = subprocess.Popen([program, "serve", "-c", path], stdout=subprocess.DEVNULL, **quiet)
        try:
            wait_for(self._is_up, 30)
            if private:
                subprocess.check_output([program, "user", "-c", path, "add", "--role=admin", "dev"], **quiet)
                said = subprocess.check_output(
                    [program, "token", "-c", path, "add", "dev"], text=True, **quiet
                )
                self.token = next(word for word in said.split() if word.startswith("tk_"))
        except BaseException:
            self.__exit__()
            raise

    def _is_up(self):
        try:
            return self.request(f"{self.url}/v1/health")
        except OSError:
            return False

    def request(self, url, body=None, headers=None):
        assert url.startswith(f"{self.url}/")
        if headers is None:
            headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        with DIRECT.open(
            urllib.request.Request(url, body and body.encode(), headers), timeout=30
        ) as response:
            return [json.loads(line) for line in response]

    def messages(self, topic):
        return self.request(f"{self.url}/{topic}/json?poll=1")

    def wait(self, topic, count=1):
        """The `count`th message."""
        return wait_for(lambda: self.messages(topic)[count - 1 :])[0]

    def press(self, message, label):
        """As the phone's app does: it sends what the button holds, and no login of its own."""
        [button] = [action for action in message["actions"] if action["label"] == label]
        self.request(button["url"], button["body"], button.get("headers", {}))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
