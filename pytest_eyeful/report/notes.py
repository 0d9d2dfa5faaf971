"""What a reader should keep in mind about a run's figures."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pytest_eyeful.figures.cost import dollars, tokens
from pytest_eyeful.grouping import grouped
from pytest_eyeful.model import Record, Review, ToolCalls
from pytest_eyeful.ratings import unknown_scale
from pytest_eyeful.text import count, one_line


def notes_on(records: Sequence[Record]) -> Iterator[str]:
    """Yield the notes on each reviewer of the sorted `records`, and then those on the whole."""
    for (dataset, _, reviewer), own in grouped(records, lambda r: r.trial.series).items():
        reviews = [record.review for record in own if record.review]
        told = *_on_reading(reviewer, own), *_on_model_calls(reviewer, reviews)
        told += *_on_replay(reviewer, own), *_on_tool_calls(reviewer, own)
        yield from (f"{dataset}: {note}" for note in told)
    yield from dict.fromkeys(_on_the_run([each for each in records if each.status != "unneeded"]))


def _on_reading(reviewer: str, records: list[Record]) -> Iterator[str]:
    splitters = (record.review.splitter for record in records if record.review)
    if ways := Counter(f"by {each.model or each.name}" for each in splitters if each):
        told = ", ".join(f"{one_line(way)} in {count(n, 'review')}" for way, n in ways.items())
        yield f"{reviewer}'s prose was read {told}. Any cost of that counts as scoring."
    said = [(r, finding) for r in records if r.review for finding in r.review.findings]
    if lost := [(record, finding) for record, finding in said if finding.unresolved]:
        record, finding = lost[0]
        yield (
            f"the place of {len(lost):,} of {reviewer}'s {count(len(said), 'finding')} could not "
            f"be resolved. For example, on {record.trial.subject}: "
            f"{one_line(finding.unresolved or '', 400)}."
        )
    if doubt := unknown_scale((finding for _, finding in said), reviewer):
        yield doubt
    if unposted := [(r, r.review.unposted) for r in records if r.review and r.review.unposted]:
        record, reasons = unposted[0]
        yield (
            f"{count(sum(len(each) for _, each in unposted), 'post')} by {reviewer} would not "
            f"have reached GitHub, in {count(len(unposted), 'review')}. For example, on "
            f"{record.trial.subject}: {one_line(reasons[0], 400)}."
        )
    for entry in said[0][0].absent_fields if said else ():
        if all(entry in record.absent_fields for record, _ in said):
            yield (
                f"{reviewer}'s fields= has {one_line(entry)}, which none of its findings has. "
                "Check the spelling."
            )


def _on_model_calls(reviewer: str, reviews: list[Review]) -> Iterator[str]:
    usage = [each for review in reviews for each in review.spend.usage]
    if len(models := sorted({each.model for each in usage})) > 1:
        yield f"{reviewer} called {count(len(models), 'model')}: {one_line(', '.join(models))}."
    others = Counter(pair for review in reviews for pair in review.answered_as)
    for (asked, answered), times in sorted(others.items()):
        yield (
            f"in {count(times, 'review')} by {reviewer}, the server answered as "
            f"{one_line(answered)} when it was asked for {one_line(asked)}."
        )
    if again := [review.attempts - 1 for review in reviews if review.attempts > 1]:
        yield (
            f"{count(len(again), 'review')} by {reviewer} took "
            f"{count(sum(again), 'more attempt')}, which any cost includes."
        )
    refused = sum(review.refused_calls for review in reviews)
    retried = sum(review.retried_calls for review in reviews)
    if refused or retried:
        yield f"{reviewer} had {count(refused, 'call')} refused, and {retried:,} tried again."
    if estimated := sum(each.estimated for each in usage):
        yield f"{count(estimated, 'call')} by {reviewer} broke off, so the tokens are estimated."
    changes = Counter(change for review in reviews for change in review.request_changes)
    for change, times in sorted(changes.items()):
        yield f"in {count(times, 'review')} by {reviewer}, the gateway {one_line(change)}."


def _on_replay(reviewer: str, records: list[Record]) -> Iterator[str]:
    """Name the commonest place at which requests stopped being equal to the earlier ones."""
    made = (record.review for record in records if record.review and not record.is_from_cache)
    places = grouped(filter(None, (r.divergence for r in made)), lambda d: (d.call, d.field))
    if alike := max(places.values(), key=len, default=None):
        first, where = alike[0], f"in {count(len(alike), 'review')} by {reviewer}"
        was, now = (repr(text) for text in (first.was, first.now))
        yield (
            f"{where}, requests first differed from the last run's at call {first.call}, in "
            f"{one_line(first.field)}. For example, {was} is now {now}."
            if first.field
            else f"{where}, call {first.call} was the first that the last run had not made."
        )


def _on_tool_calls(reviewer: str, records: list[Record]) -> Iterator[str]:
    calls = [r.review.tool_calls for r in records if r.review and r.review.tool_calls]
    if failed := [each.failed for each in calls if each.failed]:
        made = count(sum(each.made for each in calls), "tool call")
        yield (
            f"{sum(failed):,} of {made} by {reviewer} failed or were refused, in "
            f"{count(len(failed), 'review')}. report.html leads to their transcripts."
        )
    scored = (r.review for r in records if r.review and r.status == "scored")
    if blind := sum(each.tool_calls == ToolCalls(0, 0) for each in scored):
        yield (
            f"{reviewer} called no tool in {count(blind, 'scored review')}, and so did not see "
            "the change. Check that its endpoint supports tool calls."
        )


def _on_the_run(records: Sequence[Record]) -> Iterator[str]:
    for record in records:
        yield from (f"{record.trial.dataset}: {caveat}" for caveat in record.caveats)
        yield from (who.caveat for who in record.by.values() if who.caveat)
        judge = record.by.get("judge") or record.by.get("scorer")
        reviewer, review = record.by.get("reviewer"), record.review
        if not review:
            continue
        models = {usage.model for usage in review.spend.usage}
        if judge and reviewer and judge.model in models:
            yield (
                f"{one_line(judge.model or '')} is both the judge and the model of "
                f"{reviewer.name}, and may favour its own wording."
            )
        if review.sandbox == "none":
            yield "There was no sandbox: reviewers could read the answers. Reads were not audited."
        elif review.sandbox and not review.audit:
            yield f"Reads in the {review.sandbox} sandbox were confined, but not audited."
        if review.sandbox and not review.audit:
            yield (
                "Reads could not be seen, so the cache goes by the granted files and the lists of "
                "installed packages. After any other change to a reviewer, use --eyeful-fresh."
            )
        for usage in review.spend.usage:
            if usage.usd is None and usage.metered:
                yield f"The price of {one_line(usage.model)} is unknown: set eyeful_prices."
    if old := sum(record.origin == "old cache" for record in records):
        yield (
            f"{count(old, 'cached review')} came without a list of what the reviewer read, so an "
            "edit made before you upgraded may have gone unnoticed. --eyeful-fresh replaces them."
        )
    reviews = [record.review for record in records if record.review]
    checks = (finding.verification for review in reviews for finding in review.findings)
    if unanswered := sum(check.unanswered for check in checks if check):
        yield f"The verifier's model gave no usable answer on {count(unanswered, 'finding')}."
    if judging := [usage for record in records for usage in (*record.judging, *record.sorting)]:
        usd = dollars(judging)
        price = "at an unknown price" if usd is None else f"for ${usd:.4g}"
        used = one_line(", ".join(sorted({usage.model for usage in judging})))
        took = f"Scoring took {count(tokens(judging), 'token')} of its own, {price}, with {used}"
        yield f"{took}, counting cached answers each time that they were used."
