"""Any table in, a schema and encoded columns out, checked once."""
