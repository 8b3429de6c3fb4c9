"""Headless Chromium on one local file, driven through the DevTools protocol on a pipe."""

import base64
import json
import os
import signal
import socket
import subprocess

from tests.support.parts import program, wait_for

FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--remote-debugging-pipe"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
)


class Browser:
    """`with Browser(box, path) as page:`. `events` holds all that Chromium has reported."""

    def __init__(self, box, path):
        self.url = path.as_uri()
        self.events, self.session, self.sent, self.unread = [], None, 0, b""
        flags = [*FLAGS, f"--user-data-dir={box.root / 'chromium'}", *["--no-sandbox"] * (os.geteuid() == 0)]
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&0 </dev/null', "sh", program("chromium"), *flags]
        self.pipe, theirs = socket.socketpair()
        self.pipe.settimeout(120)
        # Chromium puts a socket in TMPDIR, and the sandbox's is too long a path for one.
        env = box.env(TMPDIR="/tmp")
        with theirs:
            self.process = subprocess.Popen(
                command, stdin=theirs, stderr=subprocess.DEVNULL, env=env, start_new_session=True
            )

    def __enter__(self):
        target = self.send("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.send("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        for domain in ("Runtime", "Network", "Log"):
            self.send(f"{domain}.enable")
        self.resize(1100, 900)
        self.send("Page.navigate", url=self.url)
        wait_for(lambda: self.evaluate("location.protocol + document.readyState") == "file:complete")
        return self

    def __exit__(self, *_):
        self.pipe.close()  # which makes Chromium quit
        try:
            self.process.wait(30)
        except subprocess.TimeoutExpired:
            os.killpg(self.process.pid, signal.SIGKILL)

    def send(self, method, **params):
        self.sent += 1
        session = {"sessionId": self.session} if self.session else {}
        message = {"id": self.sent, "method": method, "params": params, **session}
        self.pipe.sendall(json.dumps(message).encode() + b"\0")
        while (answer := self._receive()).get("id") != self.sent:
            self.events.append(answer)
        assert "result" in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self.unread:
            data = self.pipe.recv(2**20)
            assert data, "Chromium has exited"
            self.unread += data
        message, _, self.unread = self.unread.partition(b"\0")
        return json.loads(message)

    def evaluate(self, expression):
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({selector!r})].map((e) => e.textContent)")

    def click(self, selector):
        """With the mouse, so that what is hidden or covered cannot be clicked."""
        x, y = self.evaluate(
            f"{{ const e = document.querySelector({selector!r}); e.scrollIntoView({{block: 'center'}});"
            "const r = e.getBoundingClientRect(); [r.x + r.width / 2, r.y + r.height / 2] }"
        )
        for kind in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def type(self, selector, text):
        self.click(selector)
        self.send("Input.insertText", text=text)

    def choose(self, selector, value):
        self.evaluate(
            f"{{ const e = document.querySelector({selector!r}); e.value = {json.dumps(value)};"
            "e.dispatchEvent(new Event('input', {bubbles: true})) }"
        )

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.send("Page.captureScreenshot")["data"]))

    def reported(self, *methods):
        return [event["params"] for event in self.events if event.get("method") in methods]
