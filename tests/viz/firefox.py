"""Just enough of Marionette, Firefox's remote protocol, to look at a local file."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

# Any request that Firefox would make of its own accord stays on this machine.
PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0}


@contextmanager
def firefox(program, profile):
    """A function that sends a WebDriver command, and returns its value."""
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        port, deadline = profile / "MarionetteActivePort", time.monotonic() + 120
        while not (port.exists() and port.read_text()):
            assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
            time.sleep(0.2)
        address = ("127.0.0.1", int(port.read_text()))
        with socket.create_connection(address, 120) as line, line.makefile("rb") as replies:

            def receive():
                return json.loads(replies.read(int(b"".join(iter(lambda: replies.read(1), b":")))))

            def send(name, **parameters):
                message = json.dumps([0, 0, f"WebDriver:{name}", parameters]).encode()
                line.sendall(b"%d:%b" % (len(message), message))
                _, _, error, result = receive()
                assert not error, error
                return result.get("value")

            receive()
            send("NewSession")
            yield send
    finally:
        process.terminate()
        process.wait()
