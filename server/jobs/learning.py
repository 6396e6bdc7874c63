"""The job that learns a site's routes from its stored tracks."""

import logging
import time
from typing import Any

import msgspec
import numpy as np
import sqlalchemy as sa

from banksman.core.alerting.risk import RiskSettings
from banksman.core.errors import InputError
from banksman.core.recording import Recording
from banksman.core.times import utc_text
from banksman.core.tracking.forecaster import Forecaster
from banksman.ml.evaluation.trial import FIXES, Place, run_trial
from banksman.ml.training.site_learning import Learnt, hold_contest, learn_floor, learn_routes
from banksman.server.storage import actions, fixes, learning, models, sites
from banksman.server.storage.database import Database
from banksman.server.storage.sites import Site
from banksman.server.worker.history import recording_since
from banksman.server.worker.layout import Layout, forecaster_named, site_forecaster

_log = logging.getLogger(__name__)

LEARN_EVERY_S = 3 * 3600.0
_LOOK_BACK_S = 7 * 86_400.0
_MOST_FIXES = 1_000_000
_MOST_REPLAYED = 100_000


def learn_due_sites(database: Database) -> None:
    while True:
        with database.writing() as connection:
            site_id = learning.claim_for_learning(connection, LEARN_EVERY_S)
            if site_id is None:
                return
            site = sites.get_site(connection, site_id)
        try:
            learn_site(database, site)
        except Exception:
            _log.exception("Learning failed for site %d", site.id)
            with database.writing() as connection:
                learning.note_learning(connection, site.id, {"outcome": "failed: see the log"})


def learn_site(database: Database, site: Site) -> None:
    with database.reading() as connection:
        recording = _stored_recording(connection, site)
        in_use = site_forecaster(connection, site)
        uploaded = [
            each.version for each in models.list_models(connection, site.id) if not each.contest
        ]
    outcome, unseen_from_s = "off", 0.0
    if site.model_version in uploaded:
        outcome = "left alone: an uploaded model is in use"
    elif site.learns_routes and site.model == site.default_model:
        try:
            learnt = learn_floor(recording) if site.is_floor else learn_routes(recording, True)
            outcome = _challenge(database, site, learnt, in_use)
            unseen_from_s = learnt.held_out.time_s.min()
        except InputError as error:
            outcome = str(error)
    unseen = recording.only(
        np.flatnonzero(recording.column("t") >= unseen_from_s)[-_MOST_REPLAYED:]
    )
    note = {
        "at": utc_text(time.time()),
        "outcome": outcome,
        "replayed": _replay(database, site.id, unseen),
    }
    with database.writing() as connection:
        learning.note_learning(connection, site.id, note)


def _replay(database: Database, site_id: int, recording: Recording) -> dict[str, Any]:
    """The model now in use, the default and the paper's, on the same tracks."""
    with database.reading() as connection:
        site = sites.get_site(connection, site_id)
        compared = {site.model_name: site_forecaster(connection, site)}
    compared |= {name: forecaster_named(name) for name in (site.default_model, "hmm")}
    return {
        name: run_trial(model, [Place(recording)], RiskSettings())
        .ledgers[FIXES]
        .total()
        .summary(model.step_s)
        for name, model in compared.items()
        if len(recording.devices)
    }


def _challenge(database: Database, site: Site, learnt: Learnt, in_use: Forecaster) -> str:
    """A new version must beat the best that the site has. The one in use goes if the general model
    beats it: that is how a site falls back after its layout has changed."""
    general = learnt.general
    is_outdated = (
        bool(site.model_version) and hold_contest(in_use, general, learnt.held_out).challenger_wins
    )
    contest = learnt.against(general if is_outdated else in_use)
    with database.writing() as connection:
        if sites.get_site(connection, site.id, lock=True).model_name != site.model_name:
            return "the model was changed meanwhile, and that choice stands"
        if contest.challenger_wins:
            content = learnt.model.to_file().to_bytes()
            result = msgspec.to_builtins(contest)
            version = models.add_model(connection, site.id, learnt.model.name, content, result)
            models.use_model(connection, site, version)
            return f"promoted version {version}"
        if is_outdated:
            models.use_model(connection, site, 0)
            return "fell back to the general model, which now does better"
    return (
        f"kept the model in use: {contest.holder_error_m} m against {contest.challenger_error_m} m"
    )


def _stored_recording(connection: sa.Connection, site: Site) -> Recording:
    """Each device's latest fixes, as many as its share of the limit."""
    layout, now_s = Layout.load(connection, site.id), time.time()
    parts = [fixes.fixes_between(connection, [], 0, 0)]
    for device in layout.kinds:
        wanted = _MOST_FIXES // len(layout.kinds)
        for rows in fixes.walk_fixes(
            connection, device, now_s - _LOOK_BACK_S, now_s, backwards=True
        ):
            parts.append(rows[-wanted:])
            wanted -= len(rows)
            if wanted <= 0:
                break
    rows = np.concatenate(parts)
    first_s = float(np.min(rows[:, fixes.TIME], initial=now_s))
    taken = actions.actions_bearing_on(connection, site.id, first_s, now_s)
    return recording_since(connection, layout, now_s, rows, taken)
