"""Evaluate through the Python API. The one argument is the request, as JSON."""

import json
import sys

import etalon_reports

request = json.loads(sys.argv[1])
files = request["files"]
if request["dataframes"]:
    import pandas as pd

    files = {role: pd.read_parquet(file) for role, file in files.items()}
etalon_reports.evaluate(**files, **request["settings"]).save(request["out"], formats=request["formats"])
