"""`banksman serve` in real processes, and clients for it."""

import os
import re
import secrets
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import requests

from banksman.core.geometry.frame import SiteFrame
from banksman.server.settings import Settings
from tests.support.programs import free_port, wait_for

BANKSMAN = [sys.executable, "-m", "banksman"]
FRAME = SiteFrame(52.0, 5.0)


def clean_environment():
    return {name: value for name, value in os.environ.items() if not name.startswith("BANKSMAN_")}


def lon_lat(*points):
    return [[float(d) for d in FRAME.unproject(complex(point))] for point in points]


def fix_at(position, time_s=None, **more):
    [[lon, lat]] = lon_lat(position)
    return {"t": time_s or time.time(), "lat": lat, "lon": lon, **more}


def feature(name, kind, coordinates, /, **properties):
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": {"name": name, **properties}}


class Client:
    def __init__(self, url, token):
        self.url, self.token = url, token
        self._session = requests.Session()
        self._session.trust_env = False
        self.headers = self._session.headers
        if token:
            self._session.headers["Authorization"] = f"Bearer {token}"

    def send(self, method, path, body=None, **options):
        url = self.url + (path if path.startswith("/") else f"/api/v1/{path}")
        return self._session.request(method, url, json=body, timeout=20, **options)

    def call(self, method, path, body=None, **query):
        response = self.send(method, path, body, params=query)
        assert response.ok, response.text
        return response.json() if response.content else None

    def get(self, path, **query):
        return self.call("GET", path, **query)

    def post(self, path, body=None):
        return self.call("POST", path, body)


class Phone(Client):
    def __init__(self, url, device):
        super().__init__(url, device["token"])
        self.id, self.hazard_id = device["id"], device.get("hazard_id")

    def report(self, body):
        """Repeats until it is evaluated, as a phone's next post would be on a busy machine."""
        return wait_for(lambda: (reply := self.post("fixes", body))["evaluated"] and reply)

    def stand_at(self, position, **more):
        return self.report(fix_at(position, **more))

    def walk_to(self, position, velocity, seconds=8):
        """The last seconds of a walk, in one batch that ends now."""
        now_s = time.time()
        return self.report([fix_at(position - velocity * t, now_s - t) for t in range(seconds)])


class Gateway(Client):
    def __init__(self, url, gateway):
        super().__init__(url, gateway["token"])
        self.id = gateway["id"]

    def report(self, *fixes):
        body = {"fixes": fixes}
        return wait_for(lambda: (reply := self.post("gateway/fixes", body))["evaluated"] and reply)


class Site:
    def __init__(self, admin, **options):
        self.admin = admin
        body = {"name": "Yard", "lat": 52.0, "lon": 5.0, "timezone": "Europe/Amsterdam"}
        self.id = admin.post("sites", body | options)["id"]
        self.path = f"sites/{self.id}"

    def circle(self, centre=0, name="Pit", **properties):
        hazard = feature(name, "Point", lon_lat(centre)[0], **properties)
        return self.admin.post(f"{self.path}/hazards", hazard)

    def phone(self, name="w17", kind="worker", **options):
        body = {"name": name, "kind": kind, **options}
        return Phone(self.admin.url, self.admin.post(f"{self.path}/devices", body))

    def gateway(self, **options):
        body = {"name": "Hall", **options}
        return Gateway(self.admin.url, self.admin.post(f"{self.path}/gateways", body))

    def area(self, kind, corners, **properties):
        area = feature(kind, "Polygon", [lon_lat(*corners, corners[0])], kind=kind, **properties)
        return self.admin.post(f"{self.path}/areas", area)

    def ride_code(self, machine):
        return self.admin.get(f"devices/{machine.id}/sticker")["link"].rpartition("=")[2]

    def take(self, phone, machine, role="operator"):
        return phone.call(
            "PUT", "device/ride", {"code": self.ride_code(machine).lower(), "role": role}
        )

    def incidents(self):
        return self.admin.get(f"{self.path}/incidents")["items"]

    def live(self, phone):
        return next(
            each
            for each in self.admin.get(f"{self.path}/live")["devices"]
            if each["id"] == phone.id
        )

    def alerts(self, **query):
        return self.admin.get(f"{self.path}/alerts", **query)["items"]


class Stack:
    def __init__(self, folder, **settings):
        self.settings = Settings(data_dir=str(folder), port=free_port(), **settings)
        self.environment = clean_environment() | self.settings.as_environment()
        self.log = folder / "serve.log"
        self.url = self.settings.local_url
        self.admin = Client(self.url, self.command("token", "create").strip())
        self.start()

    def command(self, *arguments):
        return subprocess.check_output([*BANKSMAN, *arguments], env=self.environment, text=True)

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*BANKSMAN, "serve"], env=self.environment, stdout=log, stderr=log
            )
        try:
            wait_for(self.is_healthy)
        except AssertionError as error:
            self.stop()
            raise AssertionError(self.log.read_text()) from error

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def is_healthy(self):
        with suppress(requests.ConnectionError):
            return Client(self.url, None).send("GET", "/healthz").ok
        return False

    def child(self, role):
        """Any of them may have just been killed, and not yet be replaced."""

        def find():
            for child in psutil.Process(self.process.pid).children():
                with suppress(psutil.NoSuchProcess):
                    if role in child.cmdline():
                        return child
            return None

        return wait_for(find)


def signed_in(stack, role, *site_ids):
    """A client with a session cookie, as the console has."""
    user = {"username": f"{role}-{secrets.token_hex(4)}", "password": "a long password"}
    stack.admin.post("users", user | {"role": role, "site_ids": site_ids})
    client = Client(stack.url, None)
    client.post("session", user)
    client.username = user["username"]
    client.headers["X-CSRF-Token"] = re.search(
        'csrf-token" content="(.*?)"', client.send("GET", "/account").text
    )[1]
    return client


def kill(process):
    for each in [*process.children(recursive=True), process]:
        with suppress(psutil.NoSuchProcess):
            each.kill()
    wait_for(lambda: is_gone(process))


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True
