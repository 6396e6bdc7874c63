import time

from banksman.ml.forecasters.catalogue import from_bytes
from tests.support.corner import CORNER, corner_walks
from tests.support.programs import wait_for
from tests.support.stack import FRAME


def upload(phone, walks):
    phone.post("fixes", walks.fixes[["t", "lat", "lon"]].to_dict("records"))


def learn(site):
    before = site.admin.get(f"{site.path}/models")["last_learning"]
    site.admin.post(f"{site.path}/models/learn")

    def done():
        models = site.admin.get(f"{site.path}/models")
        return models["last_learning"] != before and models

    return wait_for(done, within_s=120)


def forecast_at_the_corner(site):
    """How far north a walker nearing the corner is expected to go, and by which model."""
    phone = site.phone()
    phone.walk_to(CORNER - 4, 1.35, seconds=30)
    event = site.alerts(device_id=phone.id)[0]["events"][-1]
    path = wait_for(lambda: site.admin.get(f"{site.path}/live")["devices"][-1]["path"])
    lon, lat = path[-1]
    return (FRAME.project(lon, lat) - CORNER).imag, event["model"]


def test_a_site_learns_its_routes_rolls_back_and_unlearns_them(site):
    site.circle(CORNER - 4 - 14j)
    phone, start_s = site.phone(), time.time() - 7000
    upload(phone, corner_walks(30, seed=0, start_s=start_s))
    models = learn(site)
    assert (models["in_use"], models["last_learning"]["outcome"]) == (
        "routes-1",
        "promoted version 1",
    )
    contest = models["versions"][0]["contest"]
    assert contest["challenger_error_m"] < contest["holder_error_m"]
    north_m, model = forecast_at_the_corner(site)
    assert (north_m > 5, model) == (True, "routes-1")
    assert from_bytes(site.admin.send("GET", f"{site.path}/models/1").content).name == "routes"
    assert set(site.admin.get(f"{site.path}/scores")["replayed"]) == {"routes-1", "mixture", "hmm"}

    site.admin.post(f"{site.path}/models/0/activate")
    north_m, model = forecast_at_the_corner(site)
    assert (abs(north_m) < 2, model) == (True, "mixture")

    site.admin.post(f"{site.path}/models/1/activate")
    upload(phone, corner_walks(6, seed=1, turn=-1j, start_s=start_s + 3000))
    assert learn(site)["in_use"] == "mixture"
