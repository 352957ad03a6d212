"""Pictures of a result, drawn with matplotlib.

Each takes an optional ``ax``, returns the axes, and changes no global style. The functions in
`pictures` draw on a `canvas`; those that show rows gather a `cloud` first, which `marks` draws.
"""

from mainaxis.plot.canvas import offscreen
from mainaxis.plot.fonts import MissingFontWarning
from mainaxis.plot.output import save, svg
from mainaxis.plot.pictures.arrows import biplot, correlation_circle
from mainaxis.plot.pictures.contributions import contributions
from mainaxis.plot.pictures.loadings import loadings
from mainaxis.plot.pictures.outliers import outliers
from mainaxis.plot.pictures.projection import projection
from mainaxis.plot.pictures.scores import scores
from mainaxis.plot.pictures.scree import scree

__all__ = [
    "MissingFontWarning",
    "biplot",
    "contributions",
    "correlation_circle",
    "loadings",
    "offscreen",
    "outliers",
    "projection",
    "save",
    "scores",
    "scree",
    "svg",
]
