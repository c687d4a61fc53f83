"""Drives headless Chromium through the DevTools protocol, over a pipe."""

import base64
import fcntl
import json
import os
import select
import shutil
import subprocess
import tempfile
from pathlib import Path

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    # A sandboxed frame stays in the page's process, so that its errors are seen.
    "--disable-features=IsolateSandboxedIframes",
]
TIMEOUT_SECONDS = 120
CTRL, SHIFT = 2, 8  # The `modifiers` of an input event.


class Browser:
    """One tab. `errors` and `requests` hold what has happened since `open`."""

    def __enter__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        commands, self.commands = os.pipe()
        self.replies, replies = os.pipe()

        def connect():
            # Chromium reads descriptor 3 and writes 4. Either end may have one of those numbers.
            ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in (commands, replies)]
            os.dup2(ends[0], 3)
            os.dup2(ends[1], 4)

        self.process = subprocess.Popen(
            [shutil.which("chromium"), *FLAGS, f"--user-data-dir={self.profile.name}"]
            + (["--no-sandbox"] if os.geteuid() == 0 else []),
            preexec_fn=connect,
            close_fds=False,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        os.close(commands)
        os.close(replies)
        self.unread, self.serial, self.session = b"", 0, None
        self.errors, self.requests = [], []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)["sessionId"]
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        return self

    def __exit__(self, *_):
        os.close(self.commands)  # Chromium quits when its pipe closes.
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
        os.close(self.replies)
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.replies], [], [], TIMEOUT_SECONDS)[0], "Chromium is silent"
            chunk = os.read(self.replies, 1 << 20)
            assert chunk, "Chromium has quit"
            self.unread += chunk
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        method, details = message.get("method"), message.get("params")
        if method == "Network.requestWillBeSent":
            self.requests.append(details["request"]["url"])
        elif method == "Runtime.exceptionThrown" or (
            # Bad SVG attributes and breaches of the content security policy are only logged.
            method == "Log.entryAdded" and details["entry"]["level"] == "error"
        ):
            self.errors.append(details)
        elif method == "Page.loadEventFired":
            self.loaded = True
        return message

    def call(self, method, **params):
        self.serial += 1
        command = {"id": self.serial, "method": method, "params": params}
        if self.session:
            command["sessionId"] = self.session
        os.write(self.commands, json.dumps(command).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.serial:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def open(self, path, width=1280, height=900, dark=False, fragment=""):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.call("Emulation.setEmulatedMedia", features=[scheme])
        # From the same file, a new fragment would not load the page.
        self.load("Page.navigate", url="about:blank")
        self.errors, self.requests = [], []
        self.load("Page.navigate", url=Path(path).resolve().as_uri() + fragment)

    def load(self, method, **params):
        self.loaded = False
        self.call(method, **params)
        while not self.loaded:
            self.receive()
        self.settle()

    def travel(self, steps):
        """Goes back or forward within the page."""
        self.evaluate(f"new Promise(r => (onpopstate = r, history.go({steps}))).then(() => 0)")
        self.settle()

    def evaluate(self, script):
        reply = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in reply, (script, reply)
        return reply["result"].get("value")

    def settle(self):
        """Waits until the page has drawn."""
        self.evaluate("new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")

    def wait_until(self, condition):
        for _ in range(300):
            if self.evaluate(condition):
                return
            self.settle()
        raise AssertionError(condition)

    def each(self, selector, expression="e.innerText"):
        """The expression's value for each element `e` that matches and is displayed."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{found}.filter(e => e.checkVisibility()).map(e => {expression})")

    def text(self, selector):
        return "\n".join(self.each(selector))

    def locate(self, selector):
        """Scrolls to an element, and gives its box in the window."""
        element = f"document.querySelector({json.dumps(selector)})"
        self.evaluate(f"{element}.scrollIntoView({{block: 'nearest'}})")
        self.settle()
        return self.evaluate(f"{element}.getBoundingClientRect().toJSON()")

    def mouse(self, action, x, y, **more):
        self.call("Input.dispatchMouseEvent", type=f"mouse{action}", x=x, y=y, **more)
        self.settle()

    def drag(self, x, y, by):
        self.mouse("Pressed", x, y, button="left", clickCount=1)
        if by:
            self.mouse("Moved", x + by, y, button="left", buttons=1)
        self.mouse("Released", x + by, y, button="left", clickCount=1)

    def centre(self, selector):
        box = self.locate(selector)
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def click(self, selector):
        self.drag(*self.centre(selector), 0)

    def press(self, *keys, **more):
        for key in keys:
            for action in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=action, key=key, **more)
        self.settle()

    def enter(self, selector, text):
        """Types over what a field holds, a character at a time."""
        self.each(selector, "(e.focus(), e.select())")
        for character in text:
            self.call("Input.insertText", text=character)
        self.settle()

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
