"""Plans, configuration, tuning results and the cache on disk, and the passes that they select."""
