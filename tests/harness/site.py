"""The SQL that a project's docs site offers."""

import re


def run_snippets(warehouse):
    """Each snippet's rows, by its SQL."""
    manifest, engine = warehouse.manifest, warehouse.engine
    pages = [node.description for node in manifest.nodes.values() if node.resource_type == "model"]
    # The front page has production's schemas.
    front = [doc.block_contents for doc in manifest.docs.values() if doc.package_name != "dbt"]
    snippets = re.findall(r"```sql\n(.*?)\n```", "\n".join([*pages, *map(engine.qualify, front)]), re.DOTALL)
    assert snippets
    assert [sql for sql in snippets if "intermediate." in sql] == []
    return {sql: engine.run(sql) for sql in snippets}
