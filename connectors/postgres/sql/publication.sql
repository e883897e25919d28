-- $1: the publication's name.
SELECT oid, puballtables FROM pg_publication WHERE pubname::text = $1
