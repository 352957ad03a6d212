"""The way that the commands and the report share: options, fit, statistics, columns to write."""
