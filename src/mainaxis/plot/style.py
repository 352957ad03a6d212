"""The colours and sizes that all the pictures share."""

# Okabe and Ito's palette, without the yellow that white paper swallows.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, VERMILION = COLOURS[:2]
INK, GREY, SILVER, PALE = "#222222", "#666666", "#999999", "#C4C4C4"
MARKERS = "o^sDvPXp"
DASHED = (0, (4, 2))
SMALL = 9  # points
LETTER = 0.068  # inches: the average width of a small letter
