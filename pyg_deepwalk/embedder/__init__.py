"""The whole job: embed, infer, update and recommend."""
