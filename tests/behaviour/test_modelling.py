"""The examples of docs/modelling.md, with the rows that the page shows, and an imported model. The data is made up."""

from tests.behaviour import test_recipes
from tests.harness.warehouse import ROOT, generator

CASTS = """<schema>
    <knot mnemonic="RAT" descriptor="Rating" dataRange="tinyint"/>
    <anchor mnemonic="AC" descriptor="Actor" identity="int"/>
    <anchor mnemonic="PL" descriptor="Play" identity="int">
        <attribute mnemonic="TIT" descriptor="Title" dataRange="nvarchar(max)"><key stop="1" route="1" of="PL"/></attribute>
    </anchor>
    <tie timeRange="date">
        <role role="part" type="AC" identifier="true"/><role role="in" type="PL" identifier="true"/>
        <role role="got" type="RAT" identifier="false"/>
    </tie>
</schema>"""
FIRST_DAY = """
    create schema desk; create schema erp; create schema hr; create schema stage;
    create table desk.tickets as from (values (1, 'low', 'high', 'mail')) t (id, urgency, impact, channel);
    create table erp.supplies as from (values (1, 10, 'A'), (1, 20, 'B')) t (supplier_no, part_no, project_code);
    create table hr.teams as select 'red' as code;
    create table hr.members as from (values (1, 'red', 40), (2, 'red', 10)) t (person_no, team_code, hours);
    create table stage.actor as select 7 as id;
    create table stage.play as select 'Hamlet' as title;
    create table stage.actor_in_play as select 7 as part_actor_id, 'Hamlet' as in_play_title, 3 as got_rating
"""
SECOND_DAY = """
    update erp.supplies set supplier_no = 2 where part_no = 20;
    update hr.members set hours = 30 where person_no = 1; delete from hr.members where person_no = 2;
    update stage.actor_in_play set got_rating = 5
"""
ONE, TWO = "2026-03-01", "2026-03-02"


def test_the_pages_examples_and_an_imported_model_keep_their_history(duck, tmp_path, monkeypatch):
    monkeypatch.setattr(test_recipes, "PAGE", (ROOT / "docs/modelling.md").read_text(encoding="utf-8"))
    duck.sheet(**test_recipes.tabs_without("nothing"))
    (tmp_path / "casts.xml").write_text(CASTS)
    assert (
        generator("import", tmp_path / "casts.xml", "--source", "stage", "--project-dir", duck.folder).returncode == 0
    )
    duck.sheet()
    duck.query(FIRST_DAY)
    duck.build(ONE)
    duck.query(SECOND_DAY)
    duck.build(TWO)

    duck.expect("marts.ticket_now", "urgency impact channel", ("low", "high", "mail"))
    duck.expect("marts.level_values", "level description position", ("low", "Can wait", 1), ("high", "Today", 2))
    duck.expect(
        "marts.fct_supply",
        "supplier_no part_no project_code valid_from valid_to",
        (1, 10, "A", ONE, None),
        (1, 20, "B", ONE, TWO),
        (2, 20, "B", TWO, None),
    )
    duck.expect(
        "marts.membership_history",
        "@person_id @team_id hours valid_to",
        (1, "red", 40, TWO),
        (1, "red", 30, None),
        (2, "red", 10, TWO),
    )
    duck.expect("marts.dim_team", "people hours valid_from", (2, 50, ONE), (1, 30, TWO))
    duck.expect(
        "marts.actor_in_play_history",
        "@part_actor_id @in_play_id got_rating valid_from",
        (7, "Hamlet", 3, ONE),
        (7, "Hamlet", 5, TWO),
    )
