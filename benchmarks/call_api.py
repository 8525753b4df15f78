"""Evaluate through the Python API. The one argument is the request, as JSON."""

import json
import sys

import etalon_reports

request = json.loads(sys.argv[1])
arguments = request["arguments"]
for role in request["as_dataframes"]:
    import pandas as pd

    arguments[role] = pd.read_parquet(arguments[role])
etalon_reports.evaluate(**arguments).save(request["out"], formats=request["formats"])
