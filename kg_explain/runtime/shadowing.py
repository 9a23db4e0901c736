"""Our other packages have common names, so a user's own file can be imported in their place."""

from importlib.util import find_spec
from pathlib import Path


def check_packages() -> None:
    """Raise `ImportError`, in plain words, if one of them is not ours."""
    home = Path(__file__).resolve().parents[2]
    for name in ("graph_store", "perturb", "viz"):
        spec = find_spec(name)
        origin = spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), None))
        if origin and Path(origin).resolve() != (home / name / "__init__.py").resolve():
            raise ImportError(
                f"{origin} shadows the package `{name}` that kg-explain needs: Python imports it "
                "in place of ours. Rename it, or run from another folder."
            )
