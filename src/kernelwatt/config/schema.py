"""Generate the JSON schemas that let an editor complete study files and site files.

After changing a model, run `python -m kernelwatt.config.schema` to update workflow/schemas/.
"""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from kernelwatt import shipped
from kernelwatt.config.site import Site
from kernelwatt.config.study import Study

FOLDER = shipped.ROOT / "workflow/schemas"


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: Any) -> dict[str, Any]:
        result = super().model_schema(schema)
        result["additionalProperties"] = False
        for field in result["properties"].values():
            if field.get("default") in (None, "", [], {}):
                # Drop empty defaults, which an editor would offer as completions.
                field.pop("default", None)
        return result


def schemas() -> dict[str, dict[str, Any]]:
    """Return each schema by the name of its file."""
    study, site = (model.model_json_schema(schema_generator=_Generator) for model in (Study, Site))
    # A study may inherit its name, and an operand's keys may be on its claim instead.
    claim, operand = study["$defs"]["ClaimModel"], study["$defs"]["OperandModel"]
    claim["properties"] |= operand["properties"]
    del study["required"], operand["required"]
    header = {
        "$schema": _Generator.schema_dialect,
        "$comment": "Written by `python -m kernelwatt.config.schema`, for completion in editors. "
        "kernelwatt itself accepts more spellings and checks more.",
    }
    return {"study.schema.json": header | study, "site.schema.json": header | site}


if __name__ == "__main__":
    for name, schema in schemas().items():
        (FOLDER / name).write_text(json.dumps(schema, indent=2) + "\n")
