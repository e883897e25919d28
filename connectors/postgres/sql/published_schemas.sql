-- PostgreSQL 15 and later. $1: the publication's OID.
SELECT pnnspid FROM pg_publication_namespace WHERE pnpubid = $1
