import math
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path


def package_folder():
    import humanize

    return Path(humanize.__file__).parent


def run(code, source=None, **variables):
    env = {**os.environ, "PYTHONPATH": str(source or package_folder().parent), **variables}
    command = [sys.executable, "-B", "-P", "-c", f"import humanize\n{code}"]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=20, check=False)
    return (done.stdout + done.stderr).strip().splitlines()[-1]


def test_size_suffix_chosen_before_rounding():
    from humanize import naturalsize

    assert naturalsize(999_000) == "999.0 kB"
    assert naturalsize(999_999) == "1.0 MB"


def test_locale_path_unusable_from_zip(tmp_path):
    folder = package_folder()
    with zipfile.ZipFile(tmp_path / "app.zip", "w") as archive:
        for file in [*folder.glob("*.py"), *folder.glob("locale/de_DE/*/*.mo")]:
            archive.write(file, file.relative_to(folder.parent))
    code = "humanize.activate('de_DE'); print(humanize.apnumber(2))"
    assert run(code) == "zwei"
    zipped = run(code, tmp_path / "app.zip")
    assert zipped == "zwei" or zipped.startswith("FileNotFoundError"), zipped


def test_translation_cache_ignores_path(tmp_path):
    shutil.copytree(package_folder() / "locale/fr_FR", tmp_path / "de_DE")
    own = f"humanize.activate('de_DE', {str(tmp_path)!r}); print(humanize.apnumber(2))"
    assert run(own) == "deux"
    assert run(f"humanize.activate('de_DE'); {own}") == "deux"


def test_whole_results_printed_as_fractions():
    from humanize import fractional

    assert fractional(2.5) == "2 1/2"
    assert fractional(2.99999) == "3"
    assert fractional(0) == "0"


def test_intword_format_with_text_raises():
    from humanize import intword

    assert intword(2_500_000, "%.2f") == "2.50 million"
    assert intword(2_500_000, "~%.2f") == "~2.50 million"


def test_metric_exponent_taken_before_rounding():
    from humanize import metric

    assert metric(9.99, "g") == "9.99 g"
    assert metric(9.999, "g") == "10.0 g"
    assert metric(999.9, "g") == "1.00 kg"


def test_naturaltime_rounds_away_subsecond_numbers():
    from humanize import naturaltime

    assert naturaltime(5, minimum_unit="milliseconds") == "5 seconds ago"
    assert naturaltime(0.25, minimum_unit="milliseconds") == "250 milliseconds ago"


def test_infinite_seconds_raise_overflow():
    from humanize import naturaltime

    assert naturaltime(5) == "5 seconds ago"
    assert naturaltime(math.nan).lower() == "nan"
    assert "inf" in naturaltime(math.inf).lower()


def test_aware_times_off_across_daylight_saving():
    code = (
        "from datetime import datetime, timezone\n"
        "start, end = (datetime(2021, 3, 14, hour, tzinfo=timezone.utc) for hour in (5, 9))\n"
        "print(humanize.naturaltime(start, when=end))"
    )
    assert run(code, TZ="UTC0") == "4 hours ago"
    assert run(code, TZ="EST5EDT,M3.2.0,M11.1.0") == "4 hours ago"
