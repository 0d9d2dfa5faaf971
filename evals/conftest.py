# These download, spend or take minutes, so each runs only where it is named.
collect_ignore = [
    "test_code_review_bench.py",
    "test_history.py",
    "test_regressions.py",
    "test_study.py",
    "test_swe_bench.py",
]
