"""The web editor. It keeps no model of its own: only the edits that are not yet in the sheet."""
