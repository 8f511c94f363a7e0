"""The one reader of users' tables: files, rows, mappings and data frames.

`reading.read_table` gives named columns whose rows remember their lines, so that a message can
point at one. It knows nothing of what the table is about: its caller says that with `Columns`.
"""
