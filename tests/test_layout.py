"""What the import contracts in pyproject.toml cannot say."""

import ast
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_app_uses_only_the_public_names_of_packages():
    private = []
    for path in [*ROOT.glob("tsad_app/**/*.py"), *ROOT.glob("pages/*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("tsad_core."):
                module = import_module(node.module)
                public = getattr(module, "__all__", vars(module)) if node.module.count(".") == 1 else ()
                private += [f"{path.name}: {node.module}.{one.name}" for one in node.names if one.name not in public]
    assert not private


def test_few_modules_lie_loose():
    assert len(list(ROOT.glob("tsad_core/*.py"))) <= 6
