import re
import subprocess
from pathlib import Path

import pytest
import yaml

from farm.model.recording import FARM_FAULTS
from tests.deploy.image import DEPLOY, ROOT
from tests.support.services import program

CASES = Path(__file__).with_name("alert_cases.yaml")
(GROUP,) = yaml.safe_load((DEPLOY / "prometheus" / "alerts.yaml").read_text())["groups"]
RULES = {rule["alert"]: rule for rule in GROUP["rules"]}


@pytest.mark.parametrize(
    "words", [("check", "config", DEPLOY / "prometheus" / "prometheus.yaml"), ("test", "rules", CASES)]
)
def test_promtool_passes(words):
    done = subprocess.run([program("promtool"), *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_alert_has_a_case_an_action_and_a_row_in_the_manual():
    for name, rule in RULES.items():
        assert rule["annotations"]["action"]
        assert name in CASES.read_text()
        assert name in (ROOT / "docs" / "monitoring.md").read_text()


def test_the_alert_on_faults_names_each_of_the_farms_own():
    assert set(re.search(r'code=~"(.*?)"', RULES["FarmFaults"]["expr"])[1].split("|")) == FARM_FAULTS
