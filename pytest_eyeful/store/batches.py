"""Joins runs and shards, and notices what is absent or doubled."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.grouping import grouped
from pytest_eyeful.model import Batch, Record
from pytest_eyeful.store import records as record_files
from pytest_eyeful.store.files import digest
from pytest_eyeful.text import count


def merge(paths: Sequence[Path]) -> list[Record]:
    merged: dict[object, tuple[Path, Record]] = {}
    versions: dict[object, tuple[Path, str]] = {}
    for path in paths:
        for record in record_files.read(path, may_be_empty=len(paths) > 1):
            trial = record.trial
            if trial.key in merged:
                shard = record.batch and record.batch.shard
                doubled = f"Shard {shard[0]}/{shard[1]} is doubled" if shard else "A run is doubled"
                raise EyefulError(
                    f"{doubled}: {merged[trial.key][0]} and {path} both hold {trial.reviewer}'s "
                    f"review of {trial.subject}. Name each once."
                )
            merged[trial.key] = path, record
            for role, who in record.by.items():
                first, version = versions.setdefault((trial.series, role), (path, who.version))
                if version != who.version and first != path:
                    raise EyefulError(
                        f"{first} and {path} were made with different versions of the {role} "
                        f"{who.name}. Merge only runs of one commit."
                    )
    return record_files.in_order(record for _, record in merged.values())


def batch_of(keys: Sequence[object], shard: tuple[int, int] | None) -> Batch:
    """`keys` are those of every shard's trials."""
    return Batch(digest(keys)[:12], len(keys), shard)


def gaps(records: Sequence[Record]) -> Iterator[str]:
    batches = (record.batch for record in records if record.batch)
    for members in grouped(batches, lambda batch: batch.id).values():
        if (absent := members[0].size - len(members)) > 0:
            shards = {batch.shard for batch in members if batch.shard}
            total = max((of for _, of in shards), default=0)
            unseen = [f"{i}/{total}" for i in range(1, total + 1) if (i, total) not in shards]
            cause = f"missing shard {', '.join(unseen)}" if unseen else "a run was cut short"
            yield f"The records lack {absent} of {count(members[0].size, 'review')}: {cause}."
