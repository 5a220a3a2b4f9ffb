"""Prometheus metrics. All but the request counts come from the catalogue, so replicas agree."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily, Metric
from prometheus_client.registry import Collector

import tecast
from tecast_service.catalogue.updates import UpdateState
from tecast_service.queries.conditions import ConditionKind
from tecast_service.queries.status import Status


class Metrics:
    def __init__(self) -> None:
        self.requests: Counter[tuple[str, int]] = Counter()  # By route and status.

    def render(self, status: Status | None) -> bytes:
        registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        registry.register(_Snapshot(dict(self.requests), status))
        return generate_latest(registry)


class _Snapshot(Collector):
    def __init__(self, requests: dict[tuple[str, int], int], status: Status | None) -> None:
        self._requests, self._status = requests, status

    def collect(self) -> Iterator[Metric]:
        requests = CounterMetricFamily(
            "tecast_http_requests", "Answers.", labels=["route", "status"]
        )
        for (route, code), count in self._requests.items():
            requests.add_metric([route, str(code)], count)
        yield requests
        yield InfoMetricFamily("tecast_build", "This release.", {"version": tecast.__version__})
        yield GaugeMetricFamily(
            "tecast_database_up", "1 if the catalogue answers.", self._status is not None
        )
        if self._status:
            yield from _service(self._status)
            yield _conditions(self._status)
            yield from _updates(self._status.updates)
            yield from _sources(self._status)


def _service(status: Status) -> Iterator[Metric]:
    yield _gauge("ready", "1 if some lead day covers now.", status.ready)
    yield _gauge("simulated", "1 if the maps are simulated.", status.simulated)
    expected = status.next_run_expected_at.timestamp()
    yield _gauge("next_run_expected_timestamp_seconds", "When the next daily run is due.", expected)
    if ticked := _stamp(status.last_tick_at):
        yield _gauge("last_tick_timestamp_seconds", "The worker's last whole tick.", ticked)
    if latest := status.forecast:
        yield _gauge("forecast_age_seconds", "Since the latest run.", latest.age_hours * 3600)
        yield _gauge("forecast_lead_day", "The lead day being served.", latest.lead_day)
        yield _gauge("forecast_degraded", "1 if input maps were missing.", latest.degraded)


def _conditions(status: Status) -> Metric:
    raised = {condition.kind for condition in status.conditions}
    gauge = GaugeMetricFamily("tecast_condition", "1 while /status warns of it.", labels=["kind"])
    for kind in ConditionKind:
        gauge.add_metric([kind], kind in raised)
    return gauge


def _updates(updates: UpdateState) -> Iterator[Metric]:
    yield _gauge("updates_serving", "1 if hourly updates are used.", updates.serving)
    if newest := _stamp(updates.newest_map):
        yield _gauge("realtime_map_timestamp_seconds", "The newest real-time map's hour.", newest)
    if newest := _stamp(updates.newest_update):
        yield _gauge("update_timestamp_seconds", "The newest update's reference time.", newest)
    if updates.gain is not None:
        yield _gauge("update_gain_ratio", "Of recent updates over the daily run.", updates.gain)


def _sources(status: Status) -> Iterator[Metric]:
    failures, age, expiry = (
        GaugeMetricFamily(f"tecast_source_{name}", meaning, labels=["source"])
        for name, meaning in (
            ("failures", "Faults in a row."),
            ("age_seconds", "Since the end of its newest day."),
            ("token_expiry_timestamp_seconds", "When its token ends."),
        )
    )
    for source in status.sources:
        failures.add_metric([source.name], source.failures)
        if source.age_hours is not None:
            age.add_metric([source.name], source.age_hours * 3600)
        if ends := _stamp(source.credentials_expire_at):
            expiry.add_metric([source.name], ends)
    yield from (failures, age, expiry)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"tecast_{name}", meaning, value)


def _stamp(moment: datetime | None) -> float | None:
    return moment.timestamp() if moment else None
