"""The readers' grants on BigQuery. The emulator has no roles, so a stand-in keeps them: Google's own are not tested."""

import re

import agate
import pytest

from tests.harness.warehouse import Warehouse

pytestmark = pytest.mark.bigquery
GRANT = re.compile(r"(grant|revoke) `roles/bigquery.dataViewer` on schema `local`\.`(\w+)` (?:to|from) (.*)")


def test_datasets_are_granted_and_authorized_and_only_our_grants_taken_back(big_query, tmp_path, monkeypatch):
    from dbt.adapters.bigquery import BigQueryAdapter
    from google.cloud.bigquery import Client

    if not big_query.emulator:
        pytest.skip("It builds in production's own datasets.")
    viewers, authorized, execute = {("marts", "user:ann@example.com")}, [], BigQueryAdapter.execute

    def with_roles(adapter, sql, *arguments, **options):
        if "OBJECT_PRIVILEGES" in sql:
            rows = [[role] for dataset, role in viewers if f"object_name = '{dataset}'" in sql]
            return None, agate.Table(rows, ["grantee"], [agate.Text()])
        if found := GRANT.search(sql):
            changed = {(found[2], role.lower()) for role in re.findall('"(.*?)"', found[3])}
            (viewers.update if found[1] == "grant" else viewers.difference_update)(changed)
            return None, agate.Table([[None, None]], ["answer", "failure"])
        return execute(adapter, sql, *arguments, **options)

    def update_dataset(_, dataset, fields):
        authorized.append((dataset.dataset_id, dataset.access_entries[-1].to_api_repr()["dataset"]))

    monkeypatch.setattr(BigQueryAdapter, "execute", with_roles)
    monkeypatch.setattr(Client, "update_dataset", update_dataset)
    warehouse = Warehouse(big_query, tmp_path / "project")
    warehouse.use_profile(big_query.profile, "prod")
    datasets = ("marts", "marts_hr")
    for dataset in datasets:
        big_query.client.create_dataset(dataset)
    warehouse.sheet(
        sources="source,table,kind,key\nsrc,staff,current,id",
        anchors="name,key_type,feed\nemployee,integer,staff",
        attributes="anchor,name,type,access\nemployee,pay,integer,hr",
        readers="role,access\nuser:Ann@example.com,\ngroup:HR@example.com,hr",
    )
    warehouse.build(None, "--select", "_log")
    assert viewers == {("marts", "user:ann@example.com"), *((name, "group:hr@example.com") for name in datasets)}

    warehouse.sheet(readers="role\nbob")
    warehouse.build(None, "--select", "_log", fails="names bob, which is no principal")
    assert viewers == {("marts", "user:ann@example.com")}
    assert sorted(authorized, key=lambda item: item[1]["dataset"]["datasetId"]) == [
        ("intermediate", {"dataset": {"projectId": "local", "datasetId": name}, "targetTypes": ["VIEWS"]})
        for name in datasets
    ]
