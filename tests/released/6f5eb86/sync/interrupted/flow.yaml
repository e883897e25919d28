# The shop.
captures:
  acme/source:
    endpoint:
      local:
        command: [sql-discover, connector, postgres]
        config: config.json
    autoDiscover: {addNewBindings: true, evolveIncompatibleCollections: true}
    bindings: []  # kept by sync

materializations:
  acme/sink:
    expectPubId: '0011223344556677'
    endpoint:
      connector: {image: 'estuary/materialize-postgres:v5', config: sink.yaml}
    source: acme/source
    bindings: []
