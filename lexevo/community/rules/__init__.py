"""Users' rules: which speakers have them, and their translation for Numba.

`overrides` finds the rules, and `linking` puts the compiled ones into the model's loops. Between
them, the translator turns a method's syntax tree into source text that calls `runtime`. It is one
object, built in layers that each extend the last: `python_values`, `objects`, `calls`,
`expressions`, `statements` and `functions`. `program` holds what they gather on the way.
"""
