"""The only place that guesses. It fills in what a Description leaves open, where one reading is plain.

`files` proposes which files make a clip, `paths` a pattern, `arrays` the roles of named arrays, `rows` those of a
table's columns and `point_columns` those of a point's values, all from the one vocabulary in `words`. Where two
readings are plausible, the error gives both as flags.
"""
