"""From what the code draws to readable PNG files. Import this package before pyplot."""

from matplotlib import artist

# Over a third of pyplot's import would go on listing each artist's properties in docstrings.
artist.kwdoc = lambda artist: ""
artist.Artist._update_set_signature_and_docstring = lambda: None  # type: ignore[attr-defined]
