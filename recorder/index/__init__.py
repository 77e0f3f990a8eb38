"""The SQLite index. All of it is derived from the vault, so deleting it loses nothing.

`schema.sql` has the tables. `replay` and `update` write them, and `sessions`, `filters`, `search`,
`stats` and `status` query them.
"""
