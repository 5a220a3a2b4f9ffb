"""Who made an IONEX file, and what it holds. Nothing is final or rapid without evidence."""

import re

from tecast.maps.products import CODE, TECAST, Product, product_in_name

ORIGINAL_CENTRE = "Original centre: "
# Matched against the header's RUN BY field.
_AGENCIES = {
    "TECAST": TECAST,
    "AIUB": CODE,
    "UWM": "IGS",
    "JPL": "JPL",
    "ESA": "ESA",
    "UPC": "UPC",
    "NRCAN": "NRCan",
    "LZSH": "CAS",
}
# Titles that settle the matter, whatever the file is called.
_TITLES = {
    Product.BROADCAST: r"BROADCAST IONOSPHER\w+ MODEL|KLOBUCHAR",
    Product.PREDICTED: r"PREDICT(ED|ION)|FORECAST",
    Product.RAPID: r"RAPID IONOSPHERE",
    Product.FINAL: r"FINAL IONOSPHERE|CODE'S GLOBAL IONOSPHERE (MAPS|INFO)",
    Product.REALTIME: r"REAL[- ]?TIME",
}
# Centres use these for their final maps, but some for others too, so a name comes first.
_USUAL_TITLES = {
    Product.RAPID: r"COMBINED IGS.* IAACS.* \w\wRG\b",
    Product.FINAL: r"COMBINED IGS TEC MAPS|(JPL|ESOC)'S GLOBAL IONOSPHERE MAPS",
}


def identify(name: str, run_by: str, prose: str) -> tuple[str, Product]:
    """Centre and product, from the header, so that a renamed file stays what it is.

    The name only settles what the header leaves open.
    """
    words, named = " ".join(prose.upper().split()), product_in_name(name)
    centre, titled = _centre(run_by, words), _first_match(_TITLES, words)
    if centre == TECAST:  # A mirror gives our files other centres' names.
        made_by = re.search(f"^{ORIGINAL_CENTRE}(.*)", prose, re.MULTILINE)
        return made_by[1].strip() if made_by else TECAST, titled or Product.UNKNOWN
    if titled == Product.PREDICTED and centre == CODE:
        return centre, _prediction(words, named)
    if named in (Product.C1PG, Product.C2PG):
        named = Product.PREDICTED
    if named == Product.UNKNOWN:
        named = _first_match(_USUAL_TITLES, words) or named
    return centre, titled or named


def _centre(run_by: str, words: str) -> str:
    if "IGS COMBINED" in words or "COMBINED IGS" in words:
        return "IGS"
    known = (centre for key, centre in _AGENCIES.items() if key in run_by.upper())
    return next(known, run_by or "unknown")


def _first_match(titles: dict[Product, str], words: str) -> Product | None:
    return next((product for product, title in titles.items() if re.search(title, words)), None)


def _prediction(words: str, named: Product) -> Product:
    # The long names count lead days from 0, so a "1-day" title under P1D is C2PG.
    if "2-DAY PREDICTED" in words or named == Product.C2PG:
        return Product.C2PG
    if re.search("[01]-DAY PREDICTED", words) or named == Product.C1PG:
        return Product.C1PG
    return Product.PREDICTED
