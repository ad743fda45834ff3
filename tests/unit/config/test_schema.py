"""The models agree with the generated JSON schemas, the shipped files and the documentation."""

import json
import re

import jsonschema
import pytest
import yaml

from kernelwatt import shipped
from kernelwatt.config import loader, schema, study
from kernelwatt.config.claims import ClaimModel
from kernelwatt.config.experiment import Experiment
from kernelwatt.config.site import GpuNodes, Site
from kernelwatt.records.claim import QUANTITIES

SCHEMAS = schema.schemas()


def page(name):
    return (shipped.ROOT / f"docs/reference/{name}.md").read_text()


def first_example(name):
    return re.search(r"```yaml\n(.*?)```", page(name), re.DOTALL)[1]


def is_valid(text, name):
    return jsonschema.Draft202012Validator(SCHEMAS[f"{name}.schema.json"]).is_valid(
        yaml.safe_load(text)
    )


def test_the_committed_schemas_are_current():
    committed = {path.name: json.loads(path.read_text()) for path in schema.FOLDER.glob("*.json")}
    assert committed == SCHEMAS, "run python -m kernelwatt.config.schema"


@pytest.mark.parametrize("name", SCHEMAS)
def test_every_key_has_a_description(name):
    models = [SCHEMAS[name], *SCHEMAS[name]["$defs"].values()]
    fields = [item for model in models for item in model.get("properties", {}).items()]
    assert fields
    assert [key for key, field in fields if not field.get("description")] == []


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("study", study.Study.yaml_keys() + Experiment.yaml_keys()),
        ("claims", [*ClaimModel.yaml_keys(), *QUANTITIES]),
        ("site", Site.yaml_keys() + GpuNodes.yaml_keys()),
    ],
)
def test_every_key_is_documented(name, words):
    assert [word for word in words if f"`{word}`" not in page(name)] == []


def test_the_shipped_and_the_documented_studies_are_valid():
    examples = [first_example("study"), first_example("claims")]
    for text in [*examples, *(path.read_text() for path in shipped.studies().values())]:
        assert is_valid(text, "study"), text
        assert study.load([loader.parse(text, shipped.ROOT / "s.yaml")]).experiments
    assert study.load([loader.parse(examples[1], shipped.ROOT / "s.yaml")]).claims


def test_the_shipped_and_the_documented_sites_are_valid():
    paths = (shipped.ROOT / "config/sites").glob("*.yaml")
    for text in [first_example("site"), *(path.read_text() for path in paths)]:
        assert is_valid(text, "site"), text
        assert Site.read(loader.parse(text, shipped.ROOT / "site.yaml")).gpus


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("study", "nmae: t"),
        ("study", "experiments: [{workload: slab}]"),
        ("study", "claims: [{name: c, ratio: [{backends: cuda}, cupy]}]"),
        ("site", "gpus: [{type: a100}]"),
        ("site", "cpu: {cards: 4}"),
    ],
)
def test_a_schema_flags_an_unknown_or_missing_key(name, text):
    assert not is_valid(text, name)
