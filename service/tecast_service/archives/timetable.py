"""When CODE publishes each product."""

from datetime import date, datetime, timedelta

from tecast.maps.products import Product
from tecast_service.clock import start_of

FIRST_MAPS = date(1998, 1, 1)
RAPID_REWRITTEN = timedelta(days=2, hours=6, minutes=20)

# Counted from 00:00 of the day mapped.
_USUAL = {
    Product.FINAL: timedelta(days=4, hours=20),
    Product.RAPID: timedelta(days=1, hours=6, minutes=20),
    Product.C1PG: timedelta(hours=6, minutes=45),
    Product.C2PG: timedelta(days=-1, hours=6, minutes=45),
}
_EARLIEST_DAY = {Product.FINAL: 1, Product.RAPID: 1, Product.C1PG: 0, Product.C2PG: -1}


def usual_time(product: Product, day: date) -> datetime:
    return start_of(day) + _USUAL[product]


def may_exist(product: Product, day: date, today: date) -> bool:
    return day >= FIRST_MAPS and (today - day).days >= _EARLIEST_DAY[product]
