//! Publications and partitions.

use serde_json::{Value, json};

use crate::support::database::Database;
use crate::support::server::Engine;
use crate::support::{assert_contains, on_servers};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    let mut trials = on_servers!(
        [Engine::Postgres],
        [
            only_published_tables_are_discovered,
            either_setting_discovers_unpublished_tables,
            flows_commands_say_that_tables_are_left_out,
            a_named_publication_must_exist,
            partitions_can_stand_for_their_root,
            an_inheritance_child_is_published_on_its_own,
        ]
    );
    let name = name_of!(a_published_schema_covers_its_partitions_anywhere);
    let test = a_published_schema_covers_its_partitions_anywhere;
    trials.extend(on_servers(&name, &[Engine::Postgres], |server| server.is_at_least(&[15]), test));
    let name = name_of!(what_a_publication_keeps_back_is_withheld);
    let test = what_a_publication_keeps_back_is_withheld;
    trials.extend(on_servers(&name, &[Engine::Postgres], |server| server.is_at_least(&[15]), test));
    trials
}

const TABLES: &str = "
    CREATE SCHEMA other;
    CREATE TABLE a (); CREATE TABLE b (); CREATE VIEW v AS SELECT 1;
    CREATE TABLE root (n int PRIMARY KEY) PARTITION BY RANGE (n);
    CREATE TABLE middle PARTITION OF root FOR VALUES FROM (0) TO (9) PARTITION BY RANGE (n);
    CREATE TABLE other.leaf PARTITION OF middle DEFAULT;
    CREATE TABLE rest PARTITION OF root DEFAULT";
const ALL: [&str; 3] = ["public.a", "public.b", "public.root"];

fn tables(db: &Database, settings: Value) -> Vec<String> {
    db.configured(settings, &["discover"]).bindings().tables()
}

fn partitions(db: &Database) -> Vec<String> {
    tables(db, json!({"advanced": {"capture_as_partitions": true}}))
}

fn only_published_tables_are_discovered(db: &Database) {
    db.run(TABLES);
    assert_eq!(tables(db, json!({})), ALL);
    db.run("CREATE PUBLICATION flow_publication FOR TABLE a, root");
    assert_eq!(tables(db, json!({})), ["public.a", "public.root"]);
    assert_eq!(db.discover(&["--include-views"]).tables(), ["public.a", "public.root", "public.v"]);
    db.run("DROP PUBLICATION flow_publication; CREATE PUBLICATION flow_publication FOR ALL TABLES");
    assert_eq!(tables(db, json!({})), ALL);
}

fn either_setting_discovers_unpublished_tables(db: &Database) {
    db.run(TABLES);
    db.run("CREATE PUBLICATION flow_publication");
    let empty = db.command(&["discover"]);
    assert!(empty.bindings().0.is_empty());
    assert_contains(&empty.stderr, &["3 not_in_publication", "tables --explain"]);

    let set = |value| json!({"discover_unpublished_tables": value});
    assert_eq!(tables(db, json!({"discoveryFilters": set(true), "advanced": set(false)})), ALL);
    assert_eq!(tables(db, json!({"discoveryFilters": set(false), "advanced": set(true)})), ALL);
    assert_eq!(db.discover(&["--discover-unpublished-tables"]).tables(), ALL);
}

fn a_named_publication_must_exist(db: &Database) {
    db.run(TABLES);
    let named = |name| json!({"advanced": {"publicationName": name}});
    assert_contains(
        db.configured(named("It's"), &["discover"]).error(),
        &["advanced.publicationName", "It's"],
    );
    assert_eq!(tables(db, named("flow_publication")), ALL);
    db.run(r#"CREATE PUBLICATION "It's" FOR TABLE b"#);
    assert_eq!(tables(db, named("It's")), ["public.b"]);
}

fn partitions_can_stand_for_their_root(db: &Database) {
    db.run(TABLES);
    assert_eq!(partitions(db), ["other.leaf", "public.a", "public.b", "public.rest"]);
    db.run("CREATE PUBLICATION flow_publication FOR TABLE root");
    assert_eq!(partitions(db), ["other.leaf", "public.rest"]);
    db.run("ALTER PUBLICATION flow_publication SET TABLE middle, a");
    assert_eq!(partitions(db), ["other.leaf", "public.a"]);
    assert_eq!(tables(db, json!({})), ["public.a"]);
}

fn an_inheritance_child_is_published_on_its_own(db: &Database) {
    db.run(
        "CREATE TABLE parent (); CREATE TABLE child () INHERITS (parent);
         CREATE PUBLICATION flow_publication FOR TABLE ONLY parent",
    );
    assert_eq!(tables(db, json!({})), ["public.parent"]);
}

fn a_published_schema_covers_its_partitions_anywhere(db: &Database) {
    db.run(TABLES);
    db.run(
        "CREATE TABLE other.c (); CREATE PUBLICATION flow_publication FOR TABLES IN SCHEMA public",
    );
    assert_eq!(tables(db, json!({})), ALL);
    assert_eq!(
        partitions(db),
        db.run("SELECT schemaname || '.' || tablename FROM pg_publication_tables ORDER BY 1")
    );
    assert_contains(&partitions(db)[0], &["other.leaf"]);
}

fn flows_commands_say_that_tables_are_left_out(db: &Database) {
    db.run(TABLES);
    db.run("CREATE PUBLICATION flow_publication FOR TABLE a");
    for command in ["discover", "tables"] {
        assert_contains(
            &db.command(&[command]).succeeded().stderr,
            &["leaves out 2 tables", "--discover-unpublished-tables"],
        );
        assert_eq!(db.command(&[command, "--discover-unpublished-tables"]).succeeded().stderr, "");
    }
}

fn what_a_publication_keeps_back_is_withheld(db: &Database) {
    db.run(
        "CREATE TABLE a (id int, note text); CREATE TABLE b (LIKE a); CREATE TABLE c (LIKE a);
         INSERT INTO a VALUES (1, 'kept back'); INSERT INTO b VALUES (0); INSERT INTO c VALUES (3);
         CREATE PUBLICATION mine FOR TABLE a (id), b WHERE (id > 0), c",
    );
    let named = json!({"advanced": {"publicationName": "mine"}});
    let run = db.configured(named.clone(), &["read", "--plain"]);
    assert_eq!(run.json_lines(), [json!({"id": 1}), json!({"id": 3, "note": null})]);
    assert_contains(&run.stderr, &["public.b is skipped", "row filter"]);
    let everything = db.configured(named, &["read", "--discover-unpublished-tables"]);
    assert_contains(everything.text(), &["kept back", r#""id":0"#]);
}
