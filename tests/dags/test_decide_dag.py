from etalon_reports import history


def test_a_decision_is_recorded_under_the_users_name(airflow, store, add_model):
    add_model("good")
    airflow.run()
    assert airflow.run("etalon_decide", {"model": "good", "reason": "Fine"}).state == "success"
    (row,) = history(store).to_dict("records")
    assert (row["accepted"]["by"], row["accepted"]["reason"]) == ("dag_test", "Fine")

    refused = airflow.run("etalon_decide", {"decision": "void", "reason": "Wrong"})
    assert refused.state == "failed" and "Record to void" in refused.log
    airflow.run("etalon_decide", {"decision": "void", "record": row["folder"], "reason": "Wrong"})
    assert history(store)["voided"][0]["reason"] == "Wrong"
