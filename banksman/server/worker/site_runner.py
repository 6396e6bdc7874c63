"""Runs one leased site: evaluates its inbox, and writes what follows in one transaction."""

import time
from collections.abc import Sequence
from itertools import islice

from banksman.ml.engine.core import Output
from banksman.ml.engine.risk import Margins
from banksman.ml.scoring.episode_scorer import EpisodeScorer
from banksman.ml.scoring.forecast_scorer import ForecastScorer
from banksman.ml.scoring.ledger import Ledger
from banksman.server.storage import exchange, leases
from banksman.server.storage.database import Database
from banksman.server.storage.devices import save_risk_factors
from banksman.server.storage.scores import HOUR_S, add_scores
from banksman.server.worker.outputs import sightings, store_events, verdict_for
from banksman.server.worker.site_engine import SiteEngine

# A fix is stamped a little before it reaches the inbox, so the engine's clock stays behind.
_TICK_LAG_S = 1.0
_SNAPSHOT_EVERY_S = 0.45
_SNAPSHOT_S_PER_DEVICE = 0.001
# After this long with no report, nobody's coverage changes any more.
_SETTLED_AFTER_S = 8.0
_SCORE_EVERY_S = 1.0
_TALLIES_AT_ONCE = 25


class SiteRunner:
    """After any error, its state is ahead of the database: throw it away and make another."""

    def __init__(self, database: Database, lease: leases.Lease) -> None:
        self.lease = lease
        self._database = database
        self._heard_s = self._scored_s = self._shown_s = 0.0
        self._start()

    def evaluate(self, batches: Sequence[exchange.Batch]) -> None:
        self.follow(max(batch.site_version for batch in batches))
        fixes = {batch.id: batch.fixes() for batch in batches}
        arrived = sorted((fix for own in fixes.values() for fix in own), key=lambda f: f.received_s)
        output = self._site.engine.step(self._site.reports(arrived), arrived[-1].received_s)
        self._heard_s = now_s = time.time()
        answers = {
            batch_id: {
                device: verdict_for(self._site.engine, device, now_s)
                for device in {fix.device_id for fix in own}
            }
            for batch_id, own in fixes.items()
        }
        with self._database.writing() as connection:
            leases.hold(connection, self.lease)
            store_events(connection, self._site, output.events)
            exchange.answer_batches(connection, answers)
        self._observe(output)

    def follow(self, site_version: int) -> None:
        if site_version > self._site.site.version:
            with self._database.reading() as connection:
                reloaded = self._site.reload(connection)
            if not reloaded:
                self.finish()
                self._start()

    def tick(self) -> None:
        """Notice silence, and write what can wait a moment."""
        now_s, engine = time.time(), self._site.engine
        output = engine.step([], now_s - _TICK_LAG_S)
        self._observe(output)
        is_scoring = now_s - self._scored_s >= _SCORE_EVERY_S
        if is_scoring:
            self._scored_s = now_s
            for scorer in self._scorers:
                scorer.settle(engine.now_s)
        every_s = max(_SNAPSHOT_EVERY_S, _SNAPSHOT_S_PER_DEVICE * len(self._site.kinds))
        is_showing = (
            self._shown_s + every_s <= now_s and self._shown_s < self._heard_s + _SETTLED_AFTER_S
        )
        has_scores = is_scoring and bool(self._ledger.tallies or self._unsaved_mu)
        if output.events or is_showing or has_scores:
            self._save(output, is_showing, _TALLIES_AT_ONCE if has_scores else 0)

    def finish(self) -> None:
        """Write all that is still only in memory."""
        for scorer in self._scorers:
            scorer.finish(self._site.engine.now_s)
        self._save(self._site.engine.step([], self._site.engine.now_s), True, None)

    def _start(self) -> None:
        now_s = time.time()
        with self._database.reading() as connection:
            self._site = SiteEngine(connection, self.lease.site_id)
            self._site.restore(connection, now_s)
        forecaster = self._site.engine.forecaster
        self._ledger = Ledger(forecaster.horizon_steps, HOUR_S, by_device=False)
        self._scorers = ForecastScorer(self._ledger, forecaster), EpisodeScorer(self._ledger)
        self._unsaved_mu: dict[int, Margins] = {}
        self._heard_s = now_s

    def _observe(self, output: Output) -> None:
        for scorer in self._scorers:
            scorer.observe(output, self._site.engine.zones)
        self._unsaved_mu.update((step.device, step.mu) for step in output.risk_steps)

    def _save(self, output: Output, with_snapshot: bool, most_tallies: int | None) -> None:
        site, now_s = self._site.site, time.time()
        seen = sightings(self._site, now_s) if with_snapshot else None
        waiting = self._ledger.tallies
        tallies = {key: waiting.pop(key) for key in list(islice(waiting, most_tallies))}
        with self._database.writing() as connection:
            leases.hold(connection, self.lease)
            store_events(connection, self._site, output.events)
            if seen is not None:
                exchange.save_snapshot(connection, site.id, now_s, seen)
                self._shown_s = now_s
            if most_tallies != 0:
                add_scores(
                    connection,
                    site.id,
                    site.model_name,
                    self._site.engine.forecaster.step_s,
                    tallies,
                )
                save_risk_factors(connection, self._unsaved_mu)
                self._unsaved_mu = {}
