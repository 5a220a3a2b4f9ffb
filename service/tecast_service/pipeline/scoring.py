"""Scoring a day when its truth arrives, and again whenever its files or runs change."""

import hashlib
from datetime import date, timedelta

import xarray as xr

from tecast.forecasting.resampling import even_hours
from tecast.maps.dataset import without_closing_map
from tecast.maps.products import OBSERVED, Product
from tecast.times import days_from
from tecast.verification.pairing import MODEL, REFERENCE_OF_LEAD_DAY, verify
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import choose_as_truth
from tecast_service.catalogue.observations import note_quality, observations_in
from tecast_service.catalogue.score_tables import (
    ScoredDay,
    Verification,
    score_sums,
    served_sums,
    update_sums,
)
from tecast_service.catalogue.scores import (
    DayScores,
    replace_scores,
    scored_days,
    verification_rows,
)
from tecast_service.catalogue.tables import SourceFile
from tecast_service.pipeline.issued import Issued, input_of, mode_of
from tecast_service.pipeline.served import served_rows, update_rows


def score_days(catalogue: Catalogue, first: date, last: date) -> None:
    """Bring the scores of these days up to date. The caller holds the lock."""
    observations, issued = observations_in(catalogue), Issued(catalogue, first, last)
    with catalogue.read() as session:
        before = scored_days(session, first, last)
    for day in days_from(first, last):
        digest = _digest(issued, day)
        unchanged = day in before and before[day].digest == digest
        if unchanged or not (day in before or issued.has_observed(day)):
            continue
        catalogue.clock.check()
        scored = before.get(day) or ScoredDay(day=day, scored_at=catalogue.clock.now())
        scored.digest, truth = digest, observations.truth(day)
        scores, file = DayScores(scored, rows={score_sums: []}), None
        if not scored.updates_dropped:  # Or else these could not be worked out again.
            scores.rows |= {served_sums: [], update_sums: []}
        if truth is not None:
            file = issued.file_with(day, truth.attrs["sha256"], truth.attrs["product"])
            _score(scores, issued, file, without_closing_map(truth))
        with catalogue.write(publish=True) as session:
            note_quality(session, [] if truth is None else [truth], observations.findings)
            choose_as_truth(session, day, file)
            replace_scores(session, scores)


def _digest(issued: Issued, day: date) -> str:
    """Of all that the day's scores depend on. The files of the days beside it judge its own."""
    files = [
        (file.sha256, file.version, file.status)
        for file in issued.files
        if file.day == day or (abs(file.day - day).days == 1 and file.product in OBSERVED)
    ]
    runs = [(run.id, run.scored) for run in issued.runs_covering(day)]
    return hashlib.sha256(repr((files, runs, issued.storms.get(day))).encode()).hexdigest()[:16]


def _score(scores: DayScores, issued: Issued, file: SourceFile, truth: xr.Dataset) -> None:
    _score_lead_days(scores, issued, file, truth)
    if served_sums in scores.rows:
        scores.rows[served_sums] = served_rows(issued, file.day, truth)
        scores.rows[update_sums] = update_rows(issued, file.day, truth)


def _score_lead_days(
    scores: DayScores, issued: Issued, file: SourceFile, truth: xr.Dataset
) -> None:
    day = file.day
    leads = {(day - run.day).days + 1 for run in issued.runs_covering(day)}
    for lead_day in sorted(leads | set(REFERENCE_OF_LEAD_DAY)):
        run = issued.scored_run(day - timedelta(lead_day - 1), day)
        reference = issued.reference(day, lead_day)
        forecasts = {reference.product: issued.reference_maps(reference)} if reference else {}
        if run:
            forecasts |= {MODEL: issued.maps_of(run)} | issued.persistence(run, day)
        if not forecasts:
            continue
        sums = verify(truth, forecasts, even_hours(day))
        scores.rows[score_sums] += verification_rows(day, lead_day, sums)
        scores.verifications.append(
            Verification(
                day=day,
                lead_day=lead_day,
                truth_id=file.id,
                reference_id=reference.id if reference else None,
                run_id=run.id if run else None,
                truth_centre=file.centre,
                truth="final" if file.product == Product.FINAL else "provisional",
                mode=mode_of([run]) if run else None,
                input=input_of([run]) if run else None,
            )
        )
