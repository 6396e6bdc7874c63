"""What a live site counts, and saves a little at a time: scores, risk factors and interfaces."""

import time
from itertools import islice

import sqlalchemy as sa

from banksman.core.alerting.risk import Margins
from banksman.core.monitor import Output, SiteMonitor
from banksman.core.operations.risk_ranking import InterfaceCounter
from banksman.ml.evaluation.scoring.episode_scorer import EpisodeScorer
from banksman.ml.evaluation.scoring.forecast_scorer import ForecastScorer
from banksman.ml.evaluation.scoring.ledger import Ledger
from banksman.server.storage.devices import save_risk_factors
from banksman.server.storage.interfaces import add_interfaces
from banksman.server.storage.scores import HOUR_S, add_scores
from banksman.server.worker.layout import Layout

_TALLIES_AT_ONCE = 25


class ScoreKeeper:
    def __init__(self, monitor: SiteMonitor) -> None:
        self._monitor = monitor
        forecaster = monitor.forecaster
        self._ledger = Ledger(forecaster.horizon_steps, HOUR_S, by_device=False)
        self._scorers = ForecastScorer(self._ledger, forecaster), EpisodeScorer(self._ledger)
        self._interfaces = InterfaceCounter()
        self._unsaved_mu: dict[int, Margins] = {}
        self._is_finished = False

    @property
    def has_news(self) -> bool:
        return bool(self._ledger.tallies or self._unsaved_mu or self._interfaces.counts)

    def observe(self, output: Output, layout: Layout) -> None:
        for scorer in self._scorers:
            scorer.observe(output)
        self._unsaved_mu.update((step.device, step.mu) for step in output.risk_steps)
        if layout.rules.areas:
            on_foot_or_machines = [
                each.step.fix
                for each in output.forecasts
                if not self._monitor.is_aboard(each.device) and each.device in layout.kinds
            ]
            self._interfaces.observe(
                on_foot_or_machines, layout.rules.areas, layout.kinds, layout.categories
            )

    def settle(self) -> None:
        for scorer in self._scorers:
            scorer.settle(self._monitor.now_s)

    def finish(self) -> None:
        self._is_finished = True
        for scorer in self._scorers:
            scorer.finish(self._monitor.now_s)

    def save(self, connection: sa.Connection, layout: Layout) -> None:
        site, waiting = layout.site, self._ledger.tallies
        keys = list(islice(waiting, None if self._is_finished else _TALLIES_AT_ONCE))
        step_s = self._monitor.forecaster.step_s
        add_scores(
            connection, site.id, site.scored_as, step_s, {key: waiting.pop(key) for key in keys}
        )
        in_service = layout.kinds
        save_risk_factors(
            connection, step_s, {k: mu for k, mu in self._unsaved_mu.items() if k in in_service}
        )
        add_interfaces(connection, time.time(), self._interfaces.counts)
        self._unsaved_mu.clear()
        self._interfaces.counts.clear()
