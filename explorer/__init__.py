"""Studies, statistics, views and the offline pages. Nothing here imports torch."""
