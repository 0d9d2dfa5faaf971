"""Reviews made without pytest's fixtures, for unit tests."""

from pytest_eyeful.review import runner


def review_by(reviewer, request):
    return runner.obtain(reviewer, request)[0]
