"""The published schema takes every case file of this project, and agrees with the reader."""

import json
import re
from pathlib import Path

import pytest
from case_faults import BEYOND_THE_SCHEMA, GOOD, OF_FORM, Case, changed
from jsonschema import Draft7Validator

SOURCE = Path(__file__).resolve().parents[2]
SCHEMA = json.loads((SOURCE / "docs/case-file.schema.json").read_text())
VALIDATOR = Draft7Validator(SCHEMA)


def test_it_is_a_schema() -> None:
    Draft7Validator.check_schema(SCHEMA)


@pytest.mark.parametrize("folder", ["conformance/cases", "conformance/large", "bench/workloads"])
def test_it_takes_the_built_in_files(folder: str) -> None:
    paths = list((SOURCE / folder).glob("*.json"))
    assert paths
    for path in paths:
        VALIDATOR.validate(json.loads(path.read_text()))


def test_it_takes_the_manuals_examples() -> None:
    page = (SOURCE / "docs/reference/case-files.md").read_text()
    examples = re.findall(r"```json\n(.*?)```", page, re.S)
    assert examples
    for example in examples:
        VALIDATOR.validate(json.loads(example))


@pytest.mark.parametrize(("changes", "words"), OF_FORM)
def test_it_refuses_faults_of_form(changes: Case, words: str) -> None:
    text = json.dumps({"format": 1, "cases": [changed(changes)]})
    assert not VALIDATOR.is_valid(json.loads(text)), words


def test_it_leaves_other_faults_to_the_reader() -> None:
    cases = [GOOD, *(changed(changes) for changes, _ in BEYOND_THE_SCHEMA)]
    VALIDATOR.validate(json.loads(json.dumps({"format": 1, "cases": cases})))
