# Each case starts from one capture, which adds bindings and evolves collections, and one
# materialization that follows it. `catalog` adjusts that, a first run discovers the tables in
# `before`, and `edits` are made by hand. Then a run with `flags` discovers `after`. It must take
# exactly these `actions`, and a second run must change nothing.
#
# A path is a list of words. `capture`, `sink` and a collection's name lead to those entities, and
# `columns` to the properties of the connector schema.

# Bindings
a new table gets a binding, a collection and a destination:
  after: &orders ["orders: id int pk, note text"]
  actions: binding_added collection_added binding_added
  expect:
    capture bindings: [{resource: &resource {namespace: public, stream: orders, _meta: {path: [public, orders]}}, target: acme/public/orders}]
    acme/public/orders readSchema allOf 1 $ref: flow://inferred-schema
    acme/public/orders key: [/id]
    acme/public/orders writeSchema $ref: flow://connector-schema
    sink bindings: [{source: acme/public/orders, resource: {table: orders}, fields: {recommended: true}}]
without addNewBindings it is disabled, and not linked:
  catalog: {capture autoDiscover: {}}
  after: *orders
  actions: binding_added collection_added
  expect: {capture bindings 0 disable: true}
a manual discovery enables it:
  catalog: {capture autoDiscover: null}
  after: *orders
  flags: [manual]
  actions: binding_added collection_added binding_added
  expect: {capture bindings 0 disable: null}
an unreadable table is added disabled:
  after: ["orders: id int pk denied"]
  actions: binding_added collection_added
  says: [the login needs SELECT on it; then enable the binding]
  expect: {capture bindings 0 disable: true}
a table that becomes unreadable keeps its schema:
  before: *orders
  after: ["orders: other int denied"]
  actions: notice
a dropped table loses only its capture binding:
  before: &two ["gone: id int pk", "orders: id int pk, note text"]
  after: *orders
  actions: binding_removed
  expect: {capture bindings 1: null, acme/public/gone key: [/id], sink bindings 0 source: acme/public/gone}
a disabled binding outlives its table:
  before: *two
  edits: {capture bindings 0 disable: true}
  after: *orders
  actions: ""
so does one with a null target:
  before: *two
  edits: {capture bindings 0 target: null}
  after: *orders
  actions: ""
a filtered table keeps its binding:
  before: *two
  after: &one_filtered ["gone: id int pk filtered", "orders: id int pk, note text"]
  actions: notice
  says: [public.gone, filtered out]
pruning removes it all:
  before: *two
  edits: {capture bindings 0 disable: true}
  after: *one_filtered
  flags: [prune]
  actions: binding_removed collection_removed binding_removed
  expect: {capture bindings 1: null, acme/public/gone: null, sink bindings 1: null}
pruning finds what an earlier run left, but spares what a derivation reads:
  before: ["a: id int pk", "b: id int pk"]
  edits:
    capture bindings: []
    acme/derived: {derive: {transforms: [{source: {name: acme/public/b}}]}}
  after: []
  flags: [prune]
  actions: collection_removed binding_removed notice
  says: [acme/derived]
and what other captures made:
  before: *orders
  edits:
    capture bindings: []
    acme/public/orders writeSchema x-source-table: {capture: acme/elsewhere, namespace: public, stream: orders}
    acme/stripe/charges: {key: [/id], schema: {$defs: {"flow://connector-schema": {properties: {id: {}}}}}}
  after: []
  flags: [prune]
  actions: ""
losing every enabled binding is refused:
  before: *two
  edits: {capture bindings 0 disable: true}
  after: ["gone: id int pk", "other: id int pk"]
  actions: failed
  says: [--prune]
a resource gets its path:
  before: *orders
  edits: {capture bindings 0 resource: {namespace: public, stream: orders}}
  after: *orders
  actions: binding_updated
  expect: {capture bindings 0 resource: *resource}
the path follows when the user points a binding at a renamed table:
  before: *orders
  edits: {capture bindings 0 resource stream: sales}
  after: ["sales: id int pk, note text"]
  actions: binding_updated
  expect:
    capture bindings 0 resource _meta path: [public, sales]
    capture bindings 1: null
    acme/public/orders writeSchema x-source-table stream: sales
a binding that is pointed at no table is reported:
  before: *orders
  edits: {capture bindings 0 resource stream: misspelt}
  after: *orders
  actions: notice
  says: ["public.misspelt, which was not discovered"]
a path alone names the table:
  before: *orders
  edits: {capture bindings 0 resource: {_meta: {path: [public, orders]}}}
  after: *orders
  actions: ""
two bindings of one table are refused:
  before: *two
  edits: {capture bindings 0 resource stream: orders}
  after: *orders
  actions: failed
  says: [second binding, "flow.json, line"]

# Names
a table that returns gets its collection back:
  before: *orders
  edits: {capture bindings: []}
  after: *orders
  actions: binding_added
  expect: {capture bindings 0 target: acme/public/orders}
the latest, if it was re-created:
  before: *orders
  edits:
    capture bindings: []
    acme/public/orders_v2:
      key: [/id]
      schema:
        $defs: {"flow://connector-schema": {}}
        x-source-table: {capture: acme/source, namespace: public, stream: orders}
    sink bindings 0: {source: acme/public/orders_v2, disable: true}
  after: *orders
  actions: binding_added collection_updated
  expect: {capture bindings 0 target: acme/public/orders_v2}
or the one that Flow made for it:
  catalog: {acme/public/orders: {key: [/id], schema: {$defs: {"flow://connector-schema": {}}}}}
  after: *orders
  actions: binding_added collection_updated binding_added
  expect: {capture bindings 0 target: acme/public/orders}
the same table in another database does not:
  catalog: {captures acme/twin: {autoDiscover: {}}}
  before: *orders
  edits: {capture bindings: []}
  after: ["acme/twin > orders: id int pk"]
  actions: binding_added collection_added
  expect: {captures acme/twin bindings 0 target: acme/public/orders_2}
nor does another table of that name:
  before: ["Orders: id int pk"]
  edits: {capture bindings: []}
  after: *orders
  actions: binding_added collection_added binding_added
  expect: {capture bindings 0 target: acme/public/orders_2}
nor does one in another capture:
  catalog: {captures acme/twin: {autoDiscover: {}}}
  after: ["orders: id int pk", "acme/twin > orders: id int pk"]
  actions: binding_added binding_added collection_added collection_added binding_added
  expect: {captures acme/twin bindings 0 target: acme/public/orders_2}
names that differ in case collide:
  catalog: {acme/public/ORDERS: {key: [/x], schema: {}}}
  after: *orders
  actions: binding_added collection_added binding_added
  expect: {capture bindings 0 target: acme/public/orders_2}

# Schemas
an added column is compatible, and the user's keywords stay:
  before: *orders
  edits: {acme/public/orders writeSchema title: Mine, acme/public/orders projections: {Note: /note}}
  after: ["orders: id int pk, note text, paid bool"]
  actions: collection_updated
  says: [paid is new]
  expect: {acme/public/orders columns paid type: boolean, acme/public/orders writeSchema title: Mine}
a redact that has lost its column is reported:
  before: *orders
  edits: {acme/public/orders writeSchema properties: {note: {redact: {strategy: block}}}}
  after: ["orders: id int pk, remark text"]
  actions: notice collection_updated
  says: [redact at /note]
a change of nullability names its column:
  before: *orders
  after: ["orders: id int pk, note text null"]
  actions: collection_updated
  says: [changed for note]
a schema without the definition is never overwritten:
  before: *orders
  edits: {acme/public/orders writeSchema: {type: object}}
  after: *two
  actions: failed
  says: ["flow://connector-schema"]
a collection that never asked for inference gets it, with no backfill:
  before: *orders
  edits:
    acme/public/orders: &single
      key: [/id]
      schema: {$ref: "flow://connector-schema", $defs: {"flow://connector-schema": {properties: {id: {type: integer}}}}}
  after: *orders
  actions: collection_updated
  expect:
    acme/public/orders schema: null
    acme/public/orders writeSchema $ref: flow://connector-schema
    acme/public/orders readSchema allOf 1 $ref: flow://inferred-schema
    sink bindings 0 backfill: null
a user who went back to one schema is not overruled:
  before: *orders
  edits: {acme/public/orders: *single, "acme/public/orders schema $defs flow://connector-schema x-infer-schema": true}
  after: *orders
  actions: collection_updated
  expect: {acme/public/orders readSchema: null}
nor is one who took the reference away:
  before: *orders
  edits: {acme/public/orders readSchema: {$ref: "flow://write-schema"}}
  after: ["orders: id int pk, note text, body json, more json"]
  actions: collection_updated
  expect: {acme/public/orders readSchema: {$ref: "flow://write-schema"}}
fields shape a schema, and shared collections get the union:
  catalog: &shared
    capture bindings:
      - {target: acme/rides, resource: {namespace: public, stream: new, fields: {origin: /start/id}}}
      - {target: acme/rides, resource: {namespace: public, stream: old, fields: {ride: /id, dock: /start/id}}}
  after: &rides ["new: id int pk, origin int, a text", "old: ride int pk, dock int null, b bool"]
  actions: binding_updated collection_added binding_added
  expect:
    acme/rides key: [/_meta/source/schema, /_meta/source/table, /id]
    acme/rides columns start additionalProperties: false
    acme/rides columns start properties id type: [integer, "null"]
    acme/rides columns a type: string
    acme/rides columns b type: boolean
a nested key is required at each level:
  catalog: {capture bindings: [{target: acme/rides, resource: {namespace: public, stream: orders, fields: {id: /a/b}}}]}
  after: *orders
  actions: binding_updated collection_added binding_added
  expect: {acme/rides key: [/a/b], acme/rides columns a required: [b], acme/rides writeSchema $defs flow://connector-schema required: [a, _meta]}
keys that disagree are refused:
  catalog: *shared
  after: ["new: id int pk, origin int", "old: ride int, dock int pk"]
  actions: failed
  says: [no key in common]
so are their types:
  catalog: *shared
  after: ["new: id int pk, origin int", "old: ride text pk, dock int"]
  actions: failed
  says: [type of its key]
and keyless tables:
  catalog: *shared
  after: ["new: id int, origin int", "old: ride int, dock int"]
  actions: failed
an existing key that does not say the table is kept, and reported:
  catalog: *shared
  before: *rides
  edits: {acme/rides key: [/id]}
  after: *rides
  actions: notice
  says: ["(public.new, public.old)", "starts with [/_meta/source/schema, /_meta/source/table]"]
its successor says it:
  catalog: *shared
  before: *rides
  edits: {acme/rides key: [/id]}
  after: ["new: id int pk, origin int pk", "old: ride int pk, dock int pk"]
  actions: collection_recreated binding_backfilled binding_backfilled binding_backfilled
  expect: {acme/rides_v2 key: [/_meta/source/schema, /_meta/source/table, /id, /start/id]}
the table's name alone may be enough:
  catalog: *shared
  before: *rides
  edits: {acme/rides key: [/_meta/source/table, /id]}
  after: *rides
  actions: ""
a table that was not discovered keeps its columns in the union:
  catalog: *shared
  before: *rides
  after: ["new: id int pk, origin int, c text", "old: ride int filtered"]
  actions: notice collection_updated
  expect: {acme/rides columns b type: boolean, acme/rides columns c type: string}
two captures can feed one collection:
  catalog: &twins
    capture bindings: &to_orders [{target: acme/public/orders, resource: *resource}]
    captures acme/twin bindings: *to_orders
  after: &in_both ["orders: id int pk, a int", "acme/twin > orders: id int pk, b int"]
  actions: collection_added notice binding_added
  says: [source_tag]
  expect: {acme/public/orders columns a type: integer, acme/public/orders columns b type: integer}
their tags keep tables of one name apart:
  catalog: *twins
  after: *in_both
  flags: [tagged]
  actions: collection_added binding_added
  expect: {acme/public/orders key: [/_meta/source/tag, /_meta/source/schema, /_meta/source/table, /id]}
a collection's projection places a column that has no place of its own:
  before: *orders
  edits: {acme/public/orders projections: {remark: /note}}
  after: ["orders: id int pk, remark text"]
  actions: ""
adoption refuses fields:
  catalog: *shared
  after: *rides
  flags: [adopt]
  actions: failed
  says: [Estuary's connector]
and a column named _meta:
  after: ["orders: id int pk, _meta int"]
  flags: [adopt]
  actions: failed
  says: [_meta]

# Reserved names
a collection that Flow refused for its key is mended in place:
  before: ["orders: id int pk"]
  edits:
    acme/public/orders key: [/flow_document]
    acme/public/orders columns: {flow_document: {type: integer}, flow_published_at: {type: string}}
  after: &reserved ["orders: flow_document int pk, flow_published_at text"]
  actions: collection_updated
  expect:
    acme/public/orders key: [/flow_document_]
    acme/public/orders columns flow_published_at: null
    acme/public/orders columns flow_published_at_ type: string
one whose projections free the names keeps them:
  before: ["orders: id int pk"]
  edits:
    acme/public/orders key: [/flow_document]
    acme/public/orders projections: {whole: "", at: /_meta/uuid/date-time}
    acme/public/orders columns: {flow_document: {type: integer}, flow_published_at: {type: string}}
  after: *reserved
  actions: collection_updated
  expect: {acme/public/orders key: [/flow_document], acme/public/orders columns flow_published_at type: string}
a later projection does not undo a renaming:
  before: *reserved
  edits: {acme/public/orders projections: {whole: "", at: /_meta/uuid/date-time}}
  after: *reserved
  actions: ""
adoption disables such a table, and still renames its columns:
  after: *reserved
  flags: [adopt]
  actions: binding_added collection_added
  expect: {capture bindings 0 disable: true, acme/public/orders key: [/flow_document_]}
and refuses it if it is enabled:
  before: *reserved
  after: *reserved
  flags: [adopt]
  actions: failed
  says: [would not rename its column flow_document]

# Keys and partitions
a changed key re-creates the collection:
  before: *orders
  edits:
    acme/public/orders expectPubId: "0011223344556677"
    acme/public/orders journals: {fragments: {length: 1}}
    sink bindings 0 source: {name: acme/public/orders, notBefore: "2026-01-01T00:00:00Z"}
    sink bindings 0 backfill: 4
    materializations acme/off: {source: acme/source, bindings: [{source: acme/public/orders, resource: null}]}
    tests acme/test: [{verify: {collection: acme/public/orders}}]
  after: &rekeyed ["orders: id int pk, note text pk"]
  actions: collection_recreated binding_backfilled binding_backfilled binding_backfilled notice
  says: ["acme/test: it still reads"]
  expect:
    acme/public/orders key: [/id]
    acme/public/orders_v2 key: [/id, /note]
    acme/public/orders_v2 expectPubId: null
    acme/public/orders_v2 journals: {fragments: {length: 1}}
    capture bindings 0 target: acme/public/orders_v2
    capture bindings 0 backfill: 1
    sink bindings 0 source name: acme/public/orders_v2
    sink bindings 0 backfill: 5
    sink bindings 0 resource: {table: orders}
    materializations acme/off bindings: [{source: acme/public/orders_v2, resource: null, backfill: 1}]
a name that is taken is passed over, under the older spelling too:
  catalog: {capture autoDiscover: {addNewBindings: true, reCreateIncompatibleCollections: true}}
  before: ["orders: id int pk", "orders_v2: id int pk"]
  after: ["orders: other int pk", "orders_v2: id int pk"]
  actions: collection_recreated binding_backfilled binding_backfilled
  expect: {capture bindings 0 target: acme/public/orders_v3}
without the setting, nothing changes for the capture, but others go on:
  catalog: {capture autoDiscover: {addNewBindings: true}, captures beta/twin: {}}
  before: *orders
  after: ["new: id int pk", "orders: id int pk, note text pk", "beta/twin > t: id int pk"]
  actions: binding_added collection_added failed
  says: [evolveIncompatibleCollections]
  expect: {capture bindings 1: null, captures beta/twin bindings 0 target: beta/public/t}
a disabled binding's key holds nothing up:
  before: *orders
  edits: {capture bindings 0 disable: true}
  after: *rekeyed
  actions: ""
a key that is still guaranteed stays:
  before: ["a: id int unique, b int", "c: id int pk, d int pk", "e: v int"]
  after: ["a: id int unique, b int pk", "c: id int pk, d int", "e: v int unique"]
  actions: ""
a keyless table that gains a primary key takes it:
  before: ["orders: id int"]
  after: ["orders: id int pk"]
  actions: collection_recreated binding_backfilled binding_backfilled
  expect: {capture bindings 0 resource: *resource}
one that loses its key becomes keyless:
  before: ["orders: id int pk"]
  after: ["orders: id int"]
  actions: collection_recreated binding_backfilled binding_backfilled
  expect: {capture bindings 0 resource mode: Without Primary Key}
a wider key column is no change of key:
  before: *orders
  after: ["orders: id bigint pk, note text"]
  actions: collection_updated
one of another JSON type is:
  before: *orders
  after: ["orders: id text pk, note text"]
  actions: collection_recreated binding_backfilled binding_backfilled
a lost partition re-creates the collection without it:
  before: *orders
  edits: {acme/public/orders projections: {part: {location: /note, partition: true}, Id: /id}}
  after: ["orders: id int pk"]
  actions: collection_recreated notice binding_backfilled binding_backfilled
  expect: {acme/public/orders_v2 projections: {Id: /id}}

# Broken fields
a broken field is backfilled by default:
  before: *orders
  after: &retyped ["orders: id int pk, note bool"]
  actions: collection_updated binding_backfilled
  expect: {sink bindings 0 backfill: 1, capture bindings 0 backfill: null}
the task's setting applies:
  catalog: {sink onIncompatibleSchemaChange: disableTask}
  before: *orders
  after: *retyped
  actions: collection_updated task_disabled
  expect: {sink shards: {disable: true}}
the binding's wins:
  catalog: {sink onIncompatibleSchemaChange: abort}
  before: *orders
  edits: {sink bindings 0 onIncompatibleSchemaChange: disableBinding}
  after: *retyped
  actions: collection_updated binding_disabled
  expect: {sink bindings 0 disable: true}
abort changes nothing:
  catalog: {sink onIncompatibleSchemaChange: abort}
  before: *orders
  after: *retyped
  actions: failed
  says: [note went from text to bool, acme/sink]
a manual discovery only reports:
  catalog: {sink onIncompatibleSchemaChange: abort}
  before: *orders
  after: *retyped
  flags: [manual]
  actions: collection_updated notice
an excluded field breaks nothing:
  before: *orders
  edits: {acme/public/orders projections: {Note: /note}, sink bindings 0 fields exclude: [Note]}
  after: *retyped
  actions: collection_updated
nor does one that is not selected:
  before: *orders
  edits: {sink bindings 0 fields: {recommended: false}}
  after: *retyped
  actions: collection_updated
nor a widening, nor a dropped column:
  before: ["orders: id int pk, n int, old text"]
  after: ["orders: id int pk, n text"]
  actions: collection_updated
unless it is required:
  before: *orders
  edits: {sink bindings 0 fields: {recommended: 0, require: {note: {}}}, sink onIncompatibleSchemaChange: disableBinding}
  after: ["orders: id int pk"]
  actions: collection_updated notice binding_disabled

# Linking
names have the schema in front, unless it is the default:
  after: &sales ["sales.orders: id int pk"]
  actions: &linked binding_added collection_added binding_added
  expect: {sink bindings 0 resource: {table: sales_orders}}
prefixSchema:
  catalog: {sink source: {capture: acme/source, targetNaming: prefixSchema, deltaUpdates: true, fieldsRecommended: 1}}
  after: *orders
  actions: *linked
  expect: {sink bindings 0 resource: {table: public_orders, delta_updates: true}, sink bindings 0 fields recommended: 1}
fromSourceName, on BigQuery:
  catalog: {sink source: {capture: acme/source, targetSchema: fromSourceName}, sink endpoint connector image: estuary/materialize-bigquery}
  after: *sales
  actions: *linked
  expect: {sink bindings 0 resource: {table: orders, dataset: sales}}
the task's own naming wins:
  catalog:
    sink source: {capture: acme/source, targetNaming: noSchema}
    sink targetNaming: {strategy: matchSourceStructure, schemaTemplate: "raw_{{schema}}", tableTemplate: "{{table}}_t"}
  after: *sales
  actions: *linked
  expect: {sink bindings 0 resource: {table: orders_t, schema: raw_sales}}
singleSchema:
  catalog: {sink targetNaming: {strategy: singleSchema, schema: raw}}
  after: *sales
  actions: *linked
  expect: {sink bindings 0 resource: {table: orders, schema: raw}}
prefixTableNames:
  catalog: {sink targetNaming: {strategy: prefixTableNames, schema: raw, skipCommonDefaults: true}}
  after: ["orders: id int pk", "sales.orders: id int pk"]
  actions: binding_added binding_added collection_added collection_added binding_added binding_added
  expect: {sink bindings 0 resource table: orders, sink bindings 1 resource: {table: sales_orders, schema: raw}}
two collections never get one table:
  catalog: {sink source: {capture: acme/source, targetNaming: noSchema}}
  after: ["orders: id int pk", "sales.orders: id int pk"]
  actions: binding_added binding_added collection_added collection_added binding_added notice
a sibling shows the shape:
  catalog:
    sink endpoint connector image: acme/materialize-queue
    sink bindings: [{source: acme/x/events, resource: {codec: avro, queue: in/x_events, setup_sql: x, _meta: {path: [x_events]}}}]
  after: *sales
  actions: *linked
  expect: {sink bindings 1 resource: {queue: in/sales_orders, codec: avro}}
without one, nothing is added:
  catalog: {sink endpoint connector image: acme/materialize-queue}
  after: *sales
  actions: binding_added collection_added notice
  says: [shape]
a disabled binding is never added again:
  before: *orders
  edits: {sink bindings 0 disable: true}
  after: *retyped
  actions: collection_updated
several may follow a capture, and an unknown one is reported:
  catalog:
    materializations acme/second: {sourceCapture: acme/source, endpoint: {connector: {image: estuary/materialize-mysql}}}
    materializations acme/stray: {source: acme/nowhere}
  after: *orders
  actions: binding_added collection_added binding_added binding_added notice
  says: [acme/nowhere]
