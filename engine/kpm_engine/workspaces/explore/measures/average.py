"""The average's error, to compare with while the user tries a D by hand."""

from collections.abc import Iterator

from kpm_engine.results.assessment import Assessment
from kpm_engine.workspaces.explore.measures.held_out import assess_on_test_rows
from kpm_engine.workspaces.explore.measures.validated import is_validated, validation_of
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import Part, Snapshot


def _of_the_average(request: Request, snapshot: Snapshot) -> Iterator[Assessment]:
    if (model := request.overridden_average()) is None or snapshot.is_preview:
        return
    result = request.fit(request.spec(model))
    if is_validated(snapshot):
        found = validation_of(request, model, result)
        yield from [found.assessment] if found else []
    else:
        yield from filter(None, [assess_on_test_rows(request, result)])


AVERAGE = Part(_of_the_average)
