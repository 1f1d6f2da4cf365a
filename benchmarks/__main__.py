import argparse
import compileall
import importlib
import os
import pkgutil
import platform
from pathlib import Path

HERE = Path(__file__).resolve().parent
NAMES = [module.name for module in pkgutil.iter_modules([str(HERE)]) if module.name not in ("__main__", "timing")]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Print each benchmark as a Markdown table.")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(NAMES)}; all of them when left out")
    names = parser.parse_args().names or NAMES
    compileall.compile_dir(HERE.parent / "dpgen", quiet=1)  # as pip does on installing
    os.environ["PYTHONPATH"] = str(HERE.parent)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    for name in names:
        print(f"\n## {name}\n")
        importlib.import_module(f"benchmarks.{name}").main()
