"""Phones that keep posting through whatever happens, and remember what was acknowledged."""

import threading
import time
from contextlib import suppress

import requests

from tests.support.programs import wait_for
from tests.support.stack import fix_at


class Traffic:
    """Each phone stands inside a hazard, and posts five times a second."""

    def __init__(self, phones):
        self.acknowledged = {phone.id: set() for phone in phones}
        self.latest = {}
        self._stop = threading.Event()
        self._threads = [threading.Thread(target=self._post, args=[phone]) for phone in phones]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        self.wait_until_warned()
        return self

    def __exit__(self, *_):
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def wait_until_warned(self):
        """Until each phone has had a verdict on a fix that was sent after this call."""
        since_s = time.time()

        def is_warned(device):
            sent_s, reply = self.latest.get(device, (0, None))
            return sent_s > since_s and reply and reply["evaluated"] and reply["alerts"]

        wait_for(lambda: all(map(is_warned, self.acknowledged)), within_s=60)

    def wait_until_warnings_are_off(self):
        wait_for(
            lambda: not any(reply and reply["evaluated"] for _, reply in list(self.latest.values()))
        )

    def _post(self, phone):
        while not self._stop.wait(0.2):
            fix, reply = fix_at(0), None
            with suppress(requests.RequestException):
                response = phone.send("POST", "fixes", fix)
                if response.ok:
                    reply = response.json()
                    self.acknowledged[phone.id].add(fix["t"])
            self.latest[phone.id] = fix["t"], reply

    def check(self, sites):
        """No acknowledged fix is lost, and each phone has had one unbroken alert."""
        for device, times_s in self.acknowledged.items():
            stored = sites[0].admin.get(f"devices/{device}/fixes", limit=1000)["items"]
            assert times_s <= {fix["t"] for fix in stored}
        alerts = [alert for site in sites for alert in site.alerts()]
        assert sorted((a["device_id"], len(a["events"])) for a in alerts) == [
            (d, 1) for d in sorted(self.acknowledged)
        ]
