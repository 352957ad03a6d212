"""Statistics of a PCA: small functions of a result, and of the data where that is needed.

``data`` is anything that ``pca`` takes. A table is a frame where the data was one, and otherwise a
``Labelled`` array. Every answer that is no frame prints itself, and gives ``blocks(lang)`` for a
document. A statistic that has no value for the data raises ``Undefined``, which says why.
"""

from mainaxis.stats.adequacy import KMO, Bartlett, Suitability, bartlett, kmo, suitability
from mainaxis.stats.choosing import Choice, how_many, parallel_analysis
from mainaxis.stats.groups import Groups, supplementary_groups
from mainaxis.stats.intervals import Intervals, bootstrap
from mainaxis.stats.labelled import Labelled, Undefined, blocks_or_reason
from mainaxis.stats.limits import Limits, control_limits, with_limits
from mainaxis.stats.monitoring import (
    Monitor,
    Outliers,
    monitor,
    outliers,
    q_contributions,
    t2_and_q,
    t2_contributions,
)
from mainaxis.stats.ranking import Ranking, rank
from mainaxis.stats.rotation import Rotation, rotate
from mainaxis.stats.rows import fill, row_contributions, row_cos2, row_distances
from mainaxis.stats.supplementary import Supplementary, supplementary_variables
from mainaxis.stats.variables import (
    Variables,
    communalities,
    contributions,
    correlations,
    cos2,
    equations,
    score_coefficients,
)

__all__ = [
    "KMO",
    "Bartlett",
    "Choice",
    "Groups",
    "Intervals",
    "Labelled",
    "Limits",
    "Monitor",
    "Outliers",
    "Ranking",
    "Rotation",
    "Suitability",
    "Supplementary",
    "Undefined",
    "Variables",
    "bartlett",
    "blocks_or_reason",
    "bootstrap",
    "communalities",
    "contributions",
    "control_limits",
    "correlations",
    "cos2",
    "equations",
    "fill",
    "how_many",
    "kmo",
    "monitor",
    "outliers",
    "parallel_analysis",
    "q_contributions",
    "rank",
    "rotate",
    "row_contributions",
    "row_cos2",
    "row_distances",
    "score_coefficients",
    "suitability",
    "supplementary_groups",
    "supplementary_variables",
    "t2_and_q",
    "t2_contributions",
    "with_limits",
]
