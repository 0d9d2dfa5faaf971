from kit.projects import cli


def test_doctor_says_what_works_and_how_to_mend_the_rest(model):
    done = cli("doctor", DOCKER_HOST="unix:///nonexistent")
    said = " ".join(done.stdout.split())
    assert done.returncode == 0
    assert "native ok It passed the canary check. docker FAILS" in said
    assert "set DOCKER_HOST" in said
    assert "model ok scripted at 127.0.0.1" in said
    model.answer = lambda request: (401, {"error": "bad key"}, {})
    done = cli("doctor", DOCKER_HOST="unix:///nonexistent")
    assert (done.returncode, "model  FAILS" in done.stdout) == (1, True)
    assert "judge  FAILS" in done.stdout
