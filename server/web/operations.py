"""For whatever watches over the service."""

import time

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest
from werkzeug import Response

from banksman.server.storage import disk, exchange, leases
from banksman.server.web.access import Access
from banksman.server.web.problems import problem
from banksman.server.web.routing import Routes
from banksman.server.web.services import db, services

routes = Routes(prefix="")


@routes.add("GET", "/healthz", Access.OPEN)
def health() -> dict[str, str] | Response:
    """200 only while fixes are being evaluated."""
    trouble = services().directory.trouble()
    return problem(503, trouble) if trouble else {"status": "evaluating"}


@routes.add("GET", "/metrics", Access.ADMINISTRATOR)
def metrics() -> Response:
    """For Prometheus. The latency is this web process's; the rest is the whole service's."""
    now = CollectorRegistry()
    Gauge("banksman_live_workers", "Live workers that are running", registry=now).set(
        leases.live_worker_count(db())
    )
    inbox_age = Gauge(
        "banksman_inbox_age_seconds", "How long the oldest fix has waited", ["site"], registry=now
    )
    uncovered = Gauge(
        "banksman_devices_without_coverage", "On shift, with warnings off", ["site"], registry=now
    )
    for site_id in leases.site_statuses(db()):
        inbox_age.labels(site_id).set(
            max(time.time() - exchange.oldest_waiting_s(db(), site_id), 0.0)
        )
        working = [each for each in exchange.load_views(db(), site_id) if each.on_shift]
        is_stalled = not services().directory.is_ticking(site_id)
        uncovered.labels(site_id).set(
            sum(is_stalled or each.coverage == "not_tracked" for each in working)
        )
    if (room := disk.room(db())) and room.days_left is not None:
        Gauge("banksman_disk_days_left", "At the last week's growth", registry=now).set(
            room.days_left
        )
    return Response(generate_latest() + generate_latest(now), content_type=CONTENT_TYPE_LATEST)
