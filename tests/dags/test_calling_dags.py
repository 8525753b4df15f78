from etalon_reports import history


def test_the_night_and_the_form_call_the_model(airflow, store, add_model, json_server, tmp_path):
    add_model("good")
    (store / "models/good/predictions/latest.csv").unlink()
    model, chat = json_server(lambda body: ["praise"] * len(body["inputs"])), json_server(lambda _: {})
    (tmp_path / "predictors.toml").write_text(f'[good]\npredict = "{model.url}/s3cret"')
    variables = {
        "ETALON_REPORTS_PREDICTORS": str(tmp_path / "predictors.toml"),
        "ETALON_REPORTS_NOTIFY_URL": chat.url.replace("http", "json") + "/s3cret",
    }
    runs = [airflow.run(**variables), airflow.run("etalon_verify", {"model": "good"}, **variables)]
    assert [(run.state, "s3cret" in run.log) for run in runs] == [("success", False)] * 2
    assert list(history(store)["on_demand"]) == [False, True]
    assert (model.bodies, len(chat.bodies)) == ([{"inputs": ["lovely", "too dear"]}] * 2, 1)
