"""Stands in for the PDF renderer, which costs a second a record. Run as a script, it is the CLI."""

import sys


def draw_pdf(result):
    return b"%PDF-" + result.to_json()


def draw_page(html, *_):
    return b"%PDF-" + html.encode()


# Workers import this script under the second name.
if __name__ in ("__main__", "__mp_main__"):
    sys.modules["etalon_reports.report.pdf"] = sys.modules[__name__]

if __name__ == "__main__":
    from etalon_reports.cli import main

    main()
