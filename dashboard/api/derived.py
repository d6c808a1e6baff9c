"""Lists whose rows are worked out at each reading, such as a shift's totals so far.

They answer `changed_since` as those of `dashboard.api.lists` do, by comparing every row with what the reader last saw.
Only such a reading is remembered, so a copy must begin with one.
"""

from collections.abc import Callable, Iterable
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from dashboard.api.auth import user_of
from dashboard.api.lists import ListQuery, asked_of_list, first_page_of, wants_deletions
from dashboard.api.paging import PAGE_PARAMETERS, paged
from dashboard.api.serializers import PageSerializer
from dashboard.api.sightings import digest, list_reader, notice

DERIVED_PARAMETERS: list[Any] = [ListQuery, *PAGE_PARAMETERS]


class DerivedPageSerializer(PageSerializer):
    as_of = serializers.DateTimeField(required=False, help_text="With `changed_since`: the moment to ask from next.")
    deleted = serializers.ListField(
        child=serializers.IntegerField(),
        required=False,
        help_text="With `changed_since`, on the first page: the ids of rows that are no longer in your list.",
    )

    def to_representation(self, page: dict[str, Any]) -> dict[str, Any]:
        """`derived_page` has serialized the `results` already. A subclass declares them for the schema."""
        return super().to_representation(page | {"results": []}) | {"results": page["results"]}


def id_for(*key: object) -> int:
    """A lasting id for a row that has no number of its own. JSON's whole numbers end at 2 ** 53."""
    return digest(key) % 2**53


def derived_page(
    request: Request, list_name: str, rows: Any, serialize: Callable[[list[Any]], Iterable[dict[str, Any]]]
) -> dict[str, Any]:
    """The asked page of this queryset or sequence as `results`, with the fields of `DerivedPageSerializer`.

    `serialize` gives each row's answer, with an `id`, in the same order. It is called once: with the page's
    rows or, for `changed_since`, with all.
    """
    asked = asked_of_list(request, ListQuery)
    if "changed_since" not in asked:
        page = paged(request, rows)
        return page | {"results": list(serialize(page["results"]))}

    answers = {answer["id"]: answer for answer in serialize(list(rows))}
    reader = list_reader(user_of(request), list_name, circumstances=None, has_stamps=False)
    noticed_at = notice(reader, {row_id: digest(answer) for row_id, answer in answers.items()}, whole=True)
    noticed = set(reader.sightings.filter(at__gt=asked["changed_since"]).values_list("row_id", flat=True))
    changed = noticed.intersection(answers)

    remaining = sorted(row_id for row_id in changed if row_id > asked.get("after", 0))
    page = first_page_of(request, remaining, id_of=int)
    as_of = asked.get("as_of") or noticed_at
    if page["next"]:
        page["next"] = replace_query_param(page["next"], "as_of", as_of.isoformat())
    deleted = sorted(noticed - changed) if wants_deletions(asked) else []
    results = [answers[row_id] for row_id in page["results"]]
    return page | {"count": len(changed), "as_of": as_of, "deleted": deleted, "results": results}
