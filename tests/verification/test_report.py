import base64
import io
import re
from datetime import date

import pytest
from PIL import Image

from support.files import simulated_maps
from tecast.forecasting.model import load_model
from tecast.maps.dataset import first_day
from tecast.verification.evaluation import evaluate
from tecast.verification.hindcasts import find_hindcasts
from tecast.verification.report import evaluation_text
from tecast.verification.report_page import report_html


@pytest.fixture(scope="module")
def evaluation():
    files = {
        first_day(maps): [maps] for maps in simulated_maps(date(2026, 3, 14), date(2026, 3, 19))
    }
    model = load_model()
    hindcasts = find_hindcasts(files, lambda day: files.get(day, []), model.card.layout)
    return evaluate(model, hindcasts, None)


def test_the_text_has_rows_as_served_by_latitude_and_by_day(evaluation):
    text, model = evaluation_text(evaluation), evaluation.scores[0]
    assert re.search(rf"model +\| as served \| 2 .* {evaluation.as_served[0].rmse:.2f} ", text)
    assert " | ".join(f"{one:<7.2f}" for one in model.rmse_by_latitude.values()) in text
    days = [row for row in evaluation.days if (row.source, row.lead_day) == ("model", 1)]
    assert len(days) == 3
    assert all(
        re.search(rf"\| {row.day} \| {row.mae:.2f} +\| {row.rmse:.2f} ", text) for row in days
    )


def test_the_page_holds_its_pictures_and_keeps_text_as_text(evaluation):
    page = report_html(evaluation.model_copy(update={"model": "<script>"})).decode()
    pictures = re.findall('base64,(.*?)"', page)
    assert [Image.open(io.BytesIO(base64.b64decode(one))).width for one in pictures] == [1100] * 4
    days = [row for row in evaluation.days if (row.source, row.lead_day) == ("model", 1)]
    assert f"The worst day, {max(days, key=lambda row: row.rmse).day}" in page
    assert "SIMULATED" in page and "<script>" not in page
