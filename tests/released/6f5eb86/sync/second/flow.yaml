# The shop.
captures:
  acme/source:
    endpoint:
      local:
        command: [sql-discover, connector, postgres]
        config: config.json
    autoDiscover: {addNewBindings: true, evolveIncompatibleCollections: true}
    bindings:  # kept by sync
      - resource:
          namespace: public
          stream: events
          _meta: {path: [public, events]}
        target: acme/public/events
      - resource:
          namespace: public
          stream: orders
          _meta: {path: [public, orders]}
        target: acme/public/orders_v2
        backfill: 1

materializations:
  acme/sink:
    expectPubId: '0011223344556677'
    endpoint:
      connector: {image: 'estuary/materialize-postgres:v5', config: sink.yaml}
    source: acme/source
    bindings:
      - source: acme/public/events
        resource: {table: events}
        fields: {recommended: true}
      - source: acme/public/orders_v2
        resource: {table: orders}
        fields: {recommended: true}
        backfill: 1
      - source: acme/public/visits
        resource: {table: visits}
        fields: {recommended: true}
collections:
  acme/public/events:
    key: [/id]
    writeSchema:
      $defs:
        "flow://connector-schema":
          $id: "flow://connector-schema"
          type: object
          properties:
            id: {type: integer, x-source-type: integer}
            body:
              contentMediaType: "application/vnd.estuary.postgresql.jsonb+json"
              x-source-type: jsonb
            _meta:
              type: object
              properties:
                op: {enum: [c, u, d]}
                uuid: {type: string}
                before:
                  type: object
                  reduce: {strategy: firstWriteWins}
                source:
                  type: object
                  properties:
                    schema: {type: string}
                    table: {type: string}
                    snapshot: {type: boolean}
                    ts_ms: {type: integer}
                    tag: {type: string}
                    txid: {type: integer}
                    loc:
                      type: array
                      items: {type: integer}
                      minItems: 3
                      maxItems: 3
                  required: [schema, table, loc]
                  additionalProperties: false
              required: [op, source]
              additionalProperties: false
              reduce: {strategy: merge}
          required: [id, _meta]
          additionalProperties: false
          if:
            properties:
              _meta:
                properties:
                  op: {const: d}
          then:
            reduce: {strategy: merge, delete: true}
          else:
            reduce: {strategy: merge}
          x-infer-schema: true
      $ref: "flow://connector-schema"
      x-source-table: {capture: acme/source, namespace: public, stream: events}
    readSchema:
      allOf:
        - {$ref: "flow://relaxed-write-schema"}
        - {$ref: "flow://inferred-schema"}
      $defs:
        "flow://relaxed-write-schema":
          $id: "flow://relaxed-write-schema"
          $defs:
            "flow://connector-schema":
              $id: "flow://connector-schema"
              properties:
                id: {x-source-type: integer}
                body:
                  contentMediaType: "application/vnd.estuary.postgresql.jsonb+json"
                  x-source-type: jsonb
                _meta:
                  properties:
                    op: {}
                    uuid: {}
                    before:
                      reduce: {strategy: firstWriteWins}
                    source:
                      properties:
                        schema: {}
                        table: {}
                        snapshot: {}
                        ts_ms: {}
                        tag: {}
                        txid: {}
                        loc:
                          items: {}
                          minItems: 3
                          maxItems: 3
                  reduce: {strategy: merge}
              if:
                properties:
                  _meta:
                    properties:
                      op: {const: d}
              then:
                reduce: {strategy: merge, delete: true}
              else:
                reduce: {strategy: merge}
              x-infer-schema: true
          $ref: "flow://connector-schema"
          x-source-table: {capture: acme/source, namespace: public, stream: events}
        "flow://inferred-schema":
          $id: "flow://inferred-schema"
          type: object
          properties:
            _meta: {}
            body: {type: [boolean, "null"]}
            id: {type: integer, minimum: 1, maximum: 100000}
          required: [_meta, body, id]
          additionalProperties: false
          x-schema-hash: b84429f740a25ab54acaac4748a93ef72db3cc3fc0a5ebaf9bdb027c18fe0ad8
          x-inference-version: 1
  acme/public/orders:
    key: [/id]
    writeSchema:
      $defs:
        "flow://connector-schema":
          $id: "flow://connector-schema"
          type: object
          properties:
            id: {type: integer, x-source-type: integer}
            note: {type: [string, "null"], x-source-type: text}
            _meta:
              type: object
              properties:
                op: {enum: [c, u, d]}
                uuid: {type: string}
                before:
                  type: object
                  reduce: {strategy: firstWriteWins}
                source:
                  type: object
                  properties:
                    schema: {type: string}
                    table: {type: string}
                    snapshot: {type: boolean}
                    ts_ms: {type: integer}
                    tag: {type: string}
                    txid: {type: integer}
                    loc:
                      type: array
                      items: {type: integer}
                      minItems: 3
                      maxItems: 3
                  required: [schema, table, loc]
                  additionalProperties: false
              required: [op, source]
              additionalProperties: false
              reduce: {strategy: merge}
          required: [id, _meta]
          additionalProperties: false
          if:
            properties:
              _meta:
                properties:
                  op: {const: d}
          then:
            reduce: {strategy: merge, delete: true}
          else:
            reduce: {strategy: merge}
          x-infer-schema: true
      $ref: "flow://connector-schema"
      x-source-table: {capture: acme/source, namespace: public, stream: orders}
    readSchema:
      allOf:
        - {$ref: "flow://relaxed-write-schema"}
        - {$ref: "flow://inferred-schema"}
  acme/public/visits:
    key: [/_meta/source/loc/0, /_meta/source/loc/1, /_meta/source/loc/2]
    writeSchema:
      $defs:
        "flow://connector-schema":
          $id: "flow://connector-schema"
          type: object
          properties:
            page: {type: [string, "null"], x-source-type: text}
            _meta:
              type: object
              properties:
                op: {enum: [c, u, d]}
                uuid: {type: string}
                before:
                  type: object
                  reduce: {strategy: firstWriteWins}
                source:
                  type: object
                  properties:
                    schema: {type: string}
                    table: {type: string}
                    snapshot: {type: boolean}
                    ts_ms: {type: integer}
                    tag: {type: string}
                    txid: {type: integer}
                    loc:
                      type: array
                      items: {type: integer}
                      minItems: 3
                      maxItems: 3
                  required: [schema, table, loc]
                  additionalProperties: false
              required: [op, source]
              additionalProperties: false
              reduce: {strategy: merge}
          required: [_meta]
          additionalProperties: false
          if:
            properties:
              _meta:
                properties:
                  op: {const: d}
          then:
            reduce: {strategy: merge, delete: true}
          else:
            reduce: {strategy: merge}
          x-infer-schema: true
      $ref: "flow://connector-schema"
      x-source-table: {capture: acme/source, namespace: public, stream: visits}
    readSchema:
      allOf:
        - {$ref: "flow://relaxed-write-schema"}
        - {$ref: "flow://inferred-schema"}
  acme/public/orders_v2:
    key: [/id, /note]
    writeSchema:
      $defs:
        "flow://connector-schema":
          $id: "flow://connector-schema"
          type: object
          properties:
            id: {type: integer, x-source-type: integer}
            note: {type: string, x-source-type: text}
            _meta:
              type: object
              properties:
                op: {enum: [c, u, d]}
                uuid: {type: string}
                before:
                  type: object
                  reduce: {strategy: firstWriteWins}
                source:
                  type: object
                  properties:
                    schema: {type: string}
                    table: {type: string}
                    snapshot: {type: boolean}
                    ts_ms: {type: integer}
                    tag: {type: string}
                    txid: {type: integer}
                    loc:
                      type: array
                      items: {type: integer}
                      minItems: 3
                      maxItems: 3
                  required: [schema, table, loc]
                  additionalProperties: false
              required: [op, source]
              additionalProperties: false
              reduce: {strategy: merge}
          required: [id, note, _meta]
          additionalProperties: false
          if:
            properties:
              _meta:
                properties:
                  op: {const: d}
          then:
            reduce: {strategy: merge, delete: true}
          else:
            reduce: {strategy: merge}
          x-infer-schema: true
      $ref: "flow://connector-schema"
      x-source-table: {capture: acme/source, namespace: public, stream: orders}
    readSchema:
      allOf:
        - {$ref: "flow://relaxed-write-schema"}
        - {$ref: "flow://inferred-schema"}
