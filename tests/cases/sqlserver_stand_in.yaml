# For each case of sqlserver.yaml, what SQL Server's catalog would show after its DDL. These rows
# are model-written from Microsoft's documentation, not taken from a server.
# tests/end_to_end/sqlserver/catalog_rows.rs has the fields and their defaults.

ms_filtered_unique:
  objects:
    - name: t
      columns: [{name: email, type: nvarchar, max_length: 100}, {name: live, type: bit}]
      indexes: [{name: ux, key: [email], filtered: true}]

ms_include_and_order:
  objects:
    - name: u
      columns: [{name: a}, {name: b}, {name: note, type: nvarchar, max_length: 40, nullable: true}]
      indexes: [{name: ux, key: [b, a], include: [note]}]
    - name: p
      columns: [{name: a}, {name: z}, {name: n}]
      primary_key: [z, a]
      indexes: [{name: A_sorts_first, key: [n]}]
    - name: nullable
      columns: [{name: a, nullable: true}]
      indexes: [{name: uq, key: [a]}]

ms_alias_types:
  aliases: [{name: Phone, of: nvarchar}, {name: Flag, of: bit}]
  objects:
    - name: t
      columns:
        - {name: id}
        - {name: p, type: Phone, max_length: 50, nullable: true}
        - {name: f, type: Flag}
        - {name: n, type: sysname, max_length: 256}
      primary_key: [id]

ms_clr_types:
  objects:
    - name: t
      columns:
        - {name: node, type: hierarchyid, max_length: 892}
        - {name: g, type: geography, max_length: -1, nullable: true}
        - {name: m, type: geometry, max_length: -1, nullable: true}
        - {name: v, type: sql_variant, max_length: 8016, nullable: true}
      primary_key: [node]

ms_lengths:
  objects:
    - name: t
      columns:
        - {name: id, type: uniqueidentifier, max_length: 16}
        - {name: n, type: nvarchar, max_length: 20, nullable: true}
        - {name: big, type: nvarchar, max_length: -1, nullable: true}
        - {name: old, type: text, max_length: 16, nullable: true}
        - {name: b, type: varbinary, max_length: 4, nullable: true}
        - {name: rv, type: timestamp, max_length: 8}
        - {name: m, type: money, max_length: 8, nullable: true}
      primary_key: [id]

ms_turkish_case_sensitive:
  objects:
    - {name: item, columns: [{name: id}], primary_key: [id]}
    - {name: Item, columns: [{name: code}], primary_key: [code]}

ms_temporal_computed:
  objects:
    - name: t
      columns:
        - {name: id}
        - {name: vf, type: datetime2, scale: 7, hidden: true, generated_always_type: 1}
        - {name: vt, type: datetime2, scale: 7, hidden: true, generated_always_type: 2}
      primary_key: [id]
    - name: t_history
      columns: [{name: id}, {name: vf, type: datetime2, scale: 7}, {name: vt, type: datetime2, scale: 7}]
      indexes: [{name: ix_t_history, key: [vt, vf], plain: true}]
    - {name: c, columns: [{name: a}, {name: k}], primary_key: [k]}

ms_odd_names:
  objects:
    - {name: "a]b", columns: [{name: x/y}], primary_key: [x/y]}
    - {name: a.b, columns: [{name: id}], primary_key: [id]}
    - {name: "a'b", columns: [{name: id}], primary_key: [id]}
    - {name: заказ, columns: [{name: id}], primary_key: [id]}
    - {name: товар, columns: [{name: id}], primary_key: [id]}
    - {name: v, kind: view, columns: [{name: one}]}

ms_metadata_visibility:
  aliases: [{name: Code, of: varchar, invisible: true}]
  objects:
    - {name: readable, columns: [{name: id, type: Code, max_length: 8}], primary_key: [id]}

ms_disabled_index:
  objects:
    - name: t
      columns: [{name: a}, {name: b}, {name: c}]
      indexes:
        - {name: a_disabled, key: [a], disabled: true}
        - {name: a_hypothetical, key: [a], hypothetical: true}
        - {name: b_plain, key: [b], plain: true}
        - {name: c_enforced, key: [c]}

ms_descriptions:
  objects:
    - name: t
      columns:
        - {name: id}
        - {name: d, type: decimal, precision: 9, scale: 2, nullable: true, properties: {MS_Description: Цена}}
        - {name: at, type: datetime2, scale: 3, nullable: true, properties: {Owner: Sales}}
      primary_key: [id]

ms_permissions:
  objects:
    - {name: inserts, columns: [{name: id, denied: true}], primary_key: [id]}
    - {name: hidden_key, columns: [{name: id, denied: true}, {name: v, nullable: true}], primary_key: [id]}

ms_data_reader:
  objects:
    - {name: plain, columns: [{name: id}], primary_key: [id]}
    - name: denied_key
      columns: [{name: id, denied: true}, {name: code}]
      primary_key: [id]
      indexes: [{name: uq, key: [code]}]

ms_masked:
  objects:
    - name: t
      columns: [{name: email, type: varchar, max_length: 9, masked: true}, {name: code}]
      primary_key: [email]
      indexes: [{name: uq, key: [code]}]
    - {name: computed, columns: [{name: a, masked: true}, {name: k, computed: true}], primary_key: [k]}

ms_unmasked:
  objects:
    - name: t
      columns: [{name: email, type: varchar, max_length: 9, masked: true, unmask: true}]
      primary_key: [email]
    - name: computed
      columns: [{name: a, masked: true, unmask: true}, {name: k, computed: true}]
      primary_key: [k]

ms_always_encrypted:
  objects:
    - name: t
      columns:
        - {name: ssn, type: char, max_length: 11, encryption_type: 1}
        - {name: born, type: date, nullable: true, encryption_type: 2}
      primary_key: [ssn]

ms_json_and_vector:
  objects:
    - name: t
      columns:
        - {name: j, type: json, max_length: -1, nullable: true}
        - {name: v, type: vector, max_length: 20, nullable: true, vector: [3, 0]}
        - {name: h, type: vector, max_length: 20, nullable: true, vector: [6, 1]}
