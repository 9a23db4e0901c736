"""Write the published JSON Schema of the explanation document."""

import json
from pathlib import Path

from graph_store.files import write_whole
from kg_explain.document.explanation import Explanation

schema = json.dumps(Explanation.model_json_schema(), indent=1)
write_whole(Path(__file__).parents[1] / "docs" / "explanation.schema.json", schema + "\n")
