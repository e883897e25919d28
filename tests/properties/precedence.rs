//! The filter agrees with the rules as the manual states them.

use discovery_core::filter::{Filter, FilterSettings, Reason};
use discovery_core::{ListedTable, Owner, Replication, TableKind};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::fake::table;
use crate::seeded;

const SCHEMAS: [&str; 3] = ["a", "A", "b"];
const TABLES: [&str; 4] = ["t", "T", "u", "flow_watermarks"];

fn some_of(names: &'static [&str]) -> impl Strategy<Value = Vec<String>> {
    let some =
        subsequence(names, 1..=2).prop_map(|names| names.into_iter().map(Into::into).collect());
    prop_oneof![Just(Vec::new()), some]
}

prop_compose! {
    fn any_settings()(
        include_schemas in some_of(&SCHEMAS),
        exclude_schemas in some_of(&SCHEMAS),
        table_patterns in some_of(&TABLES),
        table_globs in some_of(&TABLES),
        exclude_table_patterns in some_of(&TABLES),
        include_views: bool,
    ) -> FilterSettings {
        FilterSettings {
            include_schemas, exclude_schemas, table_patterns, table_globs, exclude_table_patterns,
            include_views, ..FilterSettings::default()
        }
    }
}

prop_compose! {
    fn any_table()(
        schema in select(&SCHEMAS[..]),
        name in select(&TABLES[..]),
        kind in select(vec![TableKind::Table, TableKind::Table, TableKind::View, TableKind::Partition, TableKind::Unlogged]),
        owner in select(vec![Owner::User, Owner::SystemSchema, Owner::Extension]),
        replication in select(vec![Replication::Ready, Replication::Unpublished]),
    ) -> ListedTable {
        ListedTable { kind, owner, replication, ..table(schema, name) }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..seeded() })]

    #[test]
    fn the_first_rule_that_applies_decides(
        settings in any_settings(),
        discover_schemas in some_of(&SCHEMAS),
        table in any_table(),
    ) {
        let (schema, name) = (table.name.schema.to_string(), table.name.table.to_string());
        let included_schemas = [&settings.include_schemas[..], &discover_schemas].concat();
        let selectors = [&settings.table_patterns[..], &settings.table_globs].concat();
        let rules = [
            (Reason::SchemaExcluded, settings.exclude_schemas.contains(&schema)),
            (Reason::SchemaNotIncluded, !included_schemas.is_empty() && !included_schemas.contains(&schema)),
            (Reason::SystemSchema, table.owner == Owner::SystemSchema && !included_schemas.contains(&schema)),
            (Reason::Bookkeeping, name == "flow_watermarks"),
            (Reason::View, table.kind == TableKind::View && !settings.include_views),
            (Reason::Partition, table.kind == TableKind::Partition),
            (Reason::Unlogged, table.kind == TableKind::Unlogged),
            (Reason::ExclusionPattern, settings.exclude_table_patterns.contains(&name)),
            (Reason::NotInPublication, table.replication == Replication::Unpublished && table.kind != TableKind::View),
            (Reason::NoPatternMatched, !selectors.is_empty() && !selectors.contains(&name)),
            (Reason::Extension, table.owner == Owner::Extension && !selectors.contains(&name)),
        ];
        let expected = rules.into_iter().find(|&(_, applies)| applies).map_or(Reason::Included, |rule| rule.0);

        let mut filter = Filter::new(settings, discover_schemas).unwrap();
        filter.exclude_bookkeeping(|name| &*name.table == "flow_watermarks");
        prop_assert_eq!(filter.judge(&table).reason, expected);
    }
}
