"""The whole job: embed, infer, update, recommend and sweep."""
