# A catalog for examples/shop.sql. `sql-discover sync flow.yaml` fills in the rest.
captures:
  acme/source:
    endpoint:
      connector:
        image: sql-discover-postgres:local
        # sync takes the password from PGPASSWORD. For Flow, add it here and encrypt it with sops.
        config: {address: "localhost:5432", user: reader, database: shop}
    autoDiscover: {addNewBindings: true, evolveIncompatibleCollections: true}
    bindings: []

materializations:
  acme/sink:
    endpoint:
      connector:
        # Put Estuary's registry in front of this name.
        image: estuary/materialize-postgres:v5
        config: warehouse.config.yaml
    source: acme/source
    bindings: []
