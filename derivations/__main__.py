"""`python -m derivations`: check every step, then write the PDF and the Markdown pages."""

import argparse
import sys
from pathlib import Path

import analytic as an
from derivations import collection


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m derivations", description=__doc__)
    parser.add_argument(
        "-o", "--output", type=Path, default="derivations.pdf", help="a .pdf or .tex file"
    )
    parser.add_argument(
        "--pages",
        type=Path,
        default=Path(__file__).parent.parent / "docs" / "derivations",
        help="the folder for the Markdown pages (by default docs/derivations)",
    )
    options = parser.parse_args(arguments)
    if not options.pages.is_dir():
        parser.error(f"there is no folder {options.pages}. Make it first.")
    try:
        work = collection()
        work.write_pages(options.pages)
        print(f"Every step holds. Wrote the pages in {options.pages}.")
        work.write(options.output)
    except an.LangdynError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1 if isinstance(error, an.CheckFailed) else 2
    print(f"Wrote {options.output}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
