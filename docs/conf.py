"""Sphinx settings for ``make docs``. The build needs no network."""

from pyg_deepwalk import __version__

project = "pyg-deepwalk"
release = __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 4
smartquotes = False  # They would turn the -- of a flag into a dash.
toc_object_entries_show_parents = "hide"
maximum_signature_line_length = 90

autodoc_default_options = {"members": True}
autodoc_inherit_docstrings = False  # torch and Lightning document their own hooks.
autodoc_member_order = "bysource"
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented"
napoleon_use_ivar = True
