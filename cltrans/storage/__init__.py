"""What cltrans keeps on disk: plans, configuration, tuning results and the cache."""
